#include "read/keras/layers/cell.h"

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

// Declares a kernel from so many channels to so many.
using KernelMaker = std::function<Wire(const std::string& name, std::int64_t in, std::int64_t out)>;

// Keras 1 keeps three arrays for each gate, and has an LSTM's candidate before its forget gate.
CellWeights gate_by_gate(Call& call, const KernelMaker& kernel, const std::string& prefix,
                         int gates, std::int64_t channels, std::int64_t units) {
  std::vector<Wire> kernels(gates);
  std::vector<Wire> recurrent_kernels(gates);
  std::vector<Wire> biases(gates);
  for (int stored = 0; stored < gates; ++stored) {
    const int gate = gates == 4 && (stored == 1 || stored == 2) ? 3 - stored : stored;
    kernels[gate] = kernel(text(prefix, "kernel_", gate), channels, units);
    recurrent_kernels[gate] = kernel(text(prefix, "recurrent_kernel_", gate), units, units);
    biases[gate] = call.weight(text(prefix, "bias_", gate), {units}, Role::offset);
  }
  return {concat(kernels, -1), concat(recurrent_kernels, -1), concat(biases, -1)};
}

// cuDNN holds each gate's matrices as [units, inputs], in memory that Keras shapes the other way.
CellWeights from_cudnn(const CellWeights& stored, int gates, std::int64_t units) {
  const std::int64_t channels = stored.kernel.shape()[0].number();
  const Wire by_gate = transpose(reshape(stored.kernel, {channels, gates, units}), {1, 0, 2});
  const Wire kernel = transpose(reshape(by_gate, {gates * units, channels}), {1, 0});
  const Wire recurrent =
      transpose(reshape(stored.recurrent_kernel, {units, gates, units}), {2, 1, 0});
  return {kernel, reshape(recurrent, {units, gates * units}), reshape(stored.bias, {2, -1})};
}

CellWeights cell_weights(Call& call, const Cell& cell, const KernelMaker& kernel,
                         const std::string& prefix, std::int64_t channels, std::int64_t units) {
  const int gates = cell.op.gate_count();
  if (call.generation() == 1 && call.settings.string("consume_less", "cpu") != "gpu") {
    return gate_by_gate(call, kernel, prefix, gates, channels, units);
  }
  const std::int64_t width = gates * units;
  CellWeights weights{kernel(prefix + "kernel", channels, width),
                      kernel(prefix + "recurrent_kernel", units, width)};
  if (!call.settings.flag("use_bias", true)) return weights;

  // Keras 2 loads cuDNN's weights into a plain layer too, and tells them by the bias.
  const Sizes cudnn_shape{2 * width};
  const bool suits_cudnn = call.generation() == 2 && !cell.layout &&
                           (cell.op.cell == CellKind::lstm || cell.op.resets_after);
  const Sizes shape = call.layer.type.starts_with("CuDNN") ? cudnn_shape
                      : cell.op.resets_after               ? Sizes{2, width}
                                                           : Sizes{width};
  weights.bias =
      call.weight(prefix + "bias", shape, Role::offset, suits_cudnn ? cudnn_shape : shape);
  return weights.bias.shape().sizes() == cudnn_shape ? from_cudnn(weights, gates, units) : weights;
}

ops::Recurrent operator_of(Call& call) {
  if (call.layer.kind != Layer::Kind::built_in) layer_function(call.layer, call.dialect());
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
  // A file that does not say is from before there was a choice.
  if (op.cell == CellKind::gru) op.resets_after = call.settings.flag("reset_after", is_cudnn);
  return op;
}

Cell convolutional_cell(Call& call, Wire sequence, const std::string& prefix) {
  const Layout layout(call, spatial_rank(call));
  Cell cell{.op = operator_of(call), .layout = layout};
  const Wire x = layout.to_channels_last(sequence, 2);
  const Sizes size = kernel_size(call, layout.rank());
  for (const std::int64_t side : size) {
    if (side % 2 == 0 && call.dialect().is_theano()) {
      not_supported("an even kernel is not supported for Theano");
    }
  }
  const auto kernel = [&](const std::string& name, std::int64_t in, std::int64_t out) {
    return convolution_kernel(call, name, layout, size, in, out);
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

Cell read_cell(Call& call, Wire sequence, const std::string& prefix) {
  const std::string& type = call.layer.type;
  if (type == "ConvLSTM1D" || type == "ConvLSTM2D" || type == "ConvLSTM3D") {
    return convolutional_cell(call, sequence, prefix);
  }
  if (type.starts_with("ConvLSTM")) not_supported("the cell \"", type, "\" is not supported");
  Cell cell{.op = operator_of(call)};
  require(sequence.rank() == 3, "it takes an input of 3 axes but has ", sequence.shape());
  const auto kernel = [&](const std::string& name, std::int64_t in, std::int64_t out) {
    return call.weight(name, {in, out}, Role::kernel);
  };
  const std::int64_t units = call.settings.count("units");
  auto [input_kernel, recurrent_kernel, bias] =
      cell_weights(call, cell, kernel, prefix, sequence.shape()[-1].number(), units);

  // A second bias belongs to the recurrent product. Only the part under a reset gate must stay.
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
