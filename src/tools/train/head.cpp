#include "tools/train/head.h"

#include "compose/wire.h"
#include "model/subnetwork.h"
#include "ops/softmax.h"
#include "tools/train/backbone.h"

namespace netlift::train {
namespace {

std::string settings_of(const DenseLayer& layer) {
  const Dense& dense = layer.dense();
  std::string settings = text(R"({"outputs": )", dense.outputs, R"(, "activation": ")",
                              dense.activation, R"(", "axis": )", layer.spec().axis,
                              R"(, "transposed": )", dense.transposed ? "true" : "false");
  if (dense.max_elements) settings += text(R"(, "max_elements": )", *dense.max_elements);
  return settings + "}";
}

// The part of a weight or a bias that belongs to a range of outputs, which lie along `axis`.
Tensor piece_of(const Tensor& whole, int axis, kernels::Range outputs) {
  const auto [outer, length, inner] = split_at(whole.shape(), axis);
  if (outputs.size() == length) return whole;
  Sizes shape = whole.shape();
  shape[axis] = outputs.size();
  Tensor piece = Tensor::uninitialized(DType::float32, shape);
  float* to = piece.values<float>().data();
  for (std::int64_t row = 0; row < outer; ++row) {
    const float* const from = &whole.values<float>()[(row * length + outputs.begin) * inner];
    to = std::copy_n(from, outputs.size() * inner, to);
  }
  return piece;
}

// Adds x * weight + bias for a flattened input, in pieces if the layer is split, and lists the
// weights in `source`.
Wire add_affine(const DenseLayer& layer, Wire x, SourceLayer& source) {
  const Dense& dense = layer.dense();
  const std::int64_t step = layer.spec().piece_outputs;
  const DenseValues values = layer.values();
  std::vector<Wire> pieces;
  for (std::int64_t first = 0; first < dense.outputs; first += step) {
    const auto add = [&](const char* noun, const Tensor& whole, int axis,
                         const std::optional<Clip>& clip) {
      const Constant stored = piece_of(whole, axis, {first, std::min(first + step, dense.outputs)});
      source.weights.push_back(
          {step < dense.outputs ? text(noun, "_", first / step) : noun, stored});
      return clip ? activate(activation_of(*clip), x.constant(stored)) : x.constant(stored);
    };
    const Wire weight = add("weight", values.weight, dense.transposed ? 1 : 0, dense.weight.clip);
    const Wire sums = matmul(x, dense.transposed ? weight : transpose(weight, {1, 0}));
    pieces.push_back(values.bias ? sums + add("bias", values.bias, 0, dense.bias.clip) : sums);
  }
  return pieces.size() == 1 ? pieces[0] : concat(pieces, -1);
}

Wire columns_like(Wire x, const std::vector<float>& values) {
  return x.constant(Tensor::copy_of<float>({std::ssize(values)}, values));
}

}  // namespace

Network attach_head(const Network& frozen, const Mlp& mlp) {
  Network network{.format = trained_format};
  Port last = frozen.graph.outputs()[0];
  Wire x(network.graph, copy_subnetwork(frozen, last.value, network));
  for (const DenseLayer& layer : mlp.layers()) {
    const DenseSpec& spec = layer.spec();
    const auto origin =
        std::make_shared<const Origin>(Origin{"layer", layer.dense().name, "Dense"});
    SourceLayer source{origin, settings_of(layer), {last.name}};
    network.graph.set_origin(origin);

    x = merge_axes(cast(x, DType::float32), spec.axis, x.rank());
    const Standardization& before = mlp.feature_standardization();
    if (&layer == &mlp.layers().front() && !before.means.empty()) {
      x = (x - columns_like(x, before.means)) / columns_like(x, before.deviations);
    }
    x = add_affine(layer, x, source);
    if (spec.has_softmax) x = emit(ops::Softmax{}, {x});
    if (spec.activation != Activation{}) x = activate(spec.activation, x);
    const Standardization& after = mlp.target_standardization();
    if (&layer == &mlp.layers().back() && !after.means.empty()) {
      x = x * columns_like(x, after.deviations) + columns_like(x, after.means);
    }

    last = {origin->name, x.value()};
    source.outputs = {last};
    network.layers.push_back(std::move(source));
  }
  network.graph.add_output(last.name, last.value);
  return network;
}

}  // namespace netlift::train
