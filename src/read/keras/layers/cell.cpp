#include "read/keras/layers/cell.h"

#include <algorithm>
#include <functional>

#include "ops/conv.h"
#include "read/keras/layers/activation.h"
#include "read/keras/layers/layers.h"

namespace netlift::keras {
namespace {

using CellKind = ops::Recurrent::Cell;

struct CellWeights {
  Wire kernel;
  Wire recurrent_kernel;
  Wire bias;
};

// Declares a dense or convolutional kernel from `in` channels to `out` channels.
using KernelMaker = std::function<Wire(const std::string& name, std::int64_t in, std::int64_t out)>;

// Keras 1 keeps three arrays for each gate, and has an LSTM's candidate before its forget gate.
CellWeights gate_by_gate(LayerCall& call, const KernelMaker& kernel, const std::string& prefix,
                         int gates, std::int64_t channels, std::int64_t units) {
  std::vector<Wire> kernels(gates);
  std::vector<Wire> recurrent_kernels(gates);
  std::vector<Wire> biases(gates);
  for (int stored = 0; stored < gates; ++stored) {
    const int gate = gates == 4 && (stored == 1 || stored == 2) ? 3 - stored : stored;
    kernels[gate] = kernel(text(prefix, "kernel_", gate), channels, units);
    recurrent_kernels[gate] = kernel(text(prefix, "recurrent_kernel_", gate), units, units);
    biases[gate] = call.weight(text(prefix, "bias_", gate), {units}, WeightRole::offset);
  }
  return {concat(kernels, -1), concat(recurrent_kernels, -1), concat(biases, -1)};
}

// Converts cuDNN's weights to Keras's usual layout. cuDNN stores each gate's matrix as [units,
// inputs], and Keras saves that memory unchanged under the shape [inputs, units].
CellWeights from_cudnn(const CellWeights& stored, int gates, std::int64_t units) {
  const std::int64_t channels = stored.kernel.shape()[0].number();
  const Wire by_gate = transpose(reshape(stored.kernel, {channels, gates, units}), {1, 0, 2});
  const Wire kernel = transpose(reshape(by_gate, {gates * units, channels}), {1, 0});
  const Wire recurrent =
      transpose(reshape(stored.recurrent_kernel, {units, gates, units}), {2, 1, 0});
  return {kernel, reshape(recurrent, {units, gates * units}), reshape(stored.bias, {2, -1})};
}

CellWeights cell_weights(LayerCall& call, const Cell& cell, const KernelMaker& kernel,
                         const std::string& prefix, std::int64_t channels, std::int64_t units) {
  const int gates = cell.op.gate_count();
  if (call.major_version() == 1 && call.settings.string("consume_less", "cpu") != "gpu") {
    return gate_by_gate(call, kernel, prefix, gates, channels, units);
  }
  const std::int64_t width = gates * units;
  CellWeights weights{kernel(prefix + "kernel", channels, width),
                      kernel(prefix + "recurrent_kernel", units, width)};
  if (!call.settings.flag("use_bias", true)) return weights;

  // Keras 2 also loads cuDNN's weights into a plain layer, and recognises them by the bias's shape.
  const Sizes cudnn_shape{2 * width};
  const bool suits_cudnn = call.major_version() == 2 && !cell.format &&
                           (cell.op.cell == CellKind::lstm || cell.op.resets_after);
  const Sizes shape = call.layer.type.starts_with("CuDNN") ? cudnn_shape
                      : cell.op.resets_after               ? Sizes{2, width}
                                                           : Sizes{width};
  weights.bias =
      call.weight(prefix + "bias", shape, WeightRole::offset, suits_cudnn ? cudnn_shape : shape);
  return weights.bias.shape().sizes() == cudnn_shape ? from_cudnn(weights, gates, units) : weights;
}

ops::Recurrent operator_of(LayerCall& call) {
  // For a custom class, this lookup throws the usual message.
  if (call.layer.kind != Layer::Kind::built_in) layer_builder(call.layer, call.dialect());
  const std::string& type = call.layer.type;
  const bool is_cudnn = type.starts_with("CuDNN");
  ops::Recurrent op{type.starts_with("ConvLSTM")
                        ? CellKind::lstm
                        : choose<CellKind>("cell", type,
                                           {{"SimpleRNN", CellKind::simple},
                                            {"SimpleRNNCell", CellKind::simple},
                                            {"GRU", CellKind::gru},
                                            {"GRUCell", CellKind::gru},
                                            {"CuDNNGRU", CellKind::gru},
                                            {"LSTM", CellKind::lstm},
                                            {"LSTMCell", CellKind::lstm},
                                            {"CuDNNLSTM", CellKind::lstm}})};
  op.activation = cell_activation(call, "activation", "tanh");
  op.gate = cell_activation(call, "recurrent_activation", "sigmoid");
  // A config without "reset_after" is from before the setting existed.
  if (op.cell == CellKind::gru) op.resets_after = call.settings.flag("reset_after", is_cudnn);
  return op;
}

Cell convolutional_cell(LayerCall& call, Wire sequence, const std::string& prefix) {
  const DataFormat format(call, spatial_rank(call));
  Cell cell{.op = operator_of(call), .format = format};
  const Wire x = format.to_channels_last(sequence, 2);
  const Sizes size = kernel_size(call, format.rank());
  const auto is_even = [](std::int64_t side) { return side % 2 == 0; };
  if (std::ranges::any_of(size, is_even) && call.dialect().is_theano())
    not_supported("an even kernel is not supported for Theano");
  const auto kernel = [&](const std::string& name, std::int64_t in, std::int64_t out) {
    return convolution_kernel(call, name, format, size, in, out);
  };
  const CellWeights weights = cell_weights(call, cell, kernel, prefix, x.shape()[-1].number(),
                                           call.settings.count("filters"));
  Wire y = emit(ops::Conv{convolution_window(call, size)}, {merge_axes(x, 0, 2), weights.kernel});
  if (weights.bias) y = y + weights.bias;
  cell.projected = reshape(y, {sizes_of(x, 0, 2), sizes_of(y, 1, y.rank())});
  cell.recurrent_kernel = weights.recurrent_kernel;
  return cell;
}

}  // namespace

Cell read_cell(LayerCall& call, Wire sequence, const std::string& prefix) {
  const std::string& type = call.layer.type;
  if (type == "ConvLSTM1D" || type == "ConvLSTM2D" || type == "ConvLSTM3D") {
    return convolutional_cell(call, sequence, prefix);
  }
  if (type.starts_with("ConvLSTM")) not_supported("the cell \"", type, "\" is not supported");
  Cell cell{.op = operator_of(call)};
  require(sequence.rank() == 3, "it takes an input of 3 axes but has ", sequence.shape());
  const auto kernel = [&](const std::string& name, std::int64_t in, std::int64_t out) {
    return call.weight(name, {in, out}, WeightRole::kernel);
  };
  const std::int64_t units = call.settings.count("units");
  auto [input_kernel, recurrent_kernel, bias] =
      cell_weights(call, cell, kernel, prefix, sequence.shape()[-1].number(), units);

  // The bias's second row is added to the recurrent product. It can be folded into the first,
  // except for the part that a GRU's reset gate multiplies.
  if (bias && bias.rank() == 2) {
    Wire recurrent_bias = pick(bias, 0, 1);
    if (cell.op.resets_after) {
      cell.reset_bias = slice(recurrent_bias, 0, 2 * units);
      recurrent_bias = pad(slice(recurrent_bias, 0, 0, 2 * units), {0}, {units});
    }
    bias = pick(bias, 0, 0) + recurrent_bias;
  }
  const Wire product = matmul(sequence, input_kernel);
  cell.projected = bias ? product + bias : product;
  cell.recurrent_kernel = recurrent_kernel;
  return cell;
}

}  // namespace netlift::keras
