#pragma once

#include <functional>
#include <optional>

#include "backends/cpu/kernels/target.h"
#include "backends/cpu/steps/launch.h"
#include "backends/cpu/steps/weights.h"
#include "runtime/fusion.h"

namespace netlift::cpu {

using runtime::Kernel;
using runtime::Shapes;
using runtime::Sizes;

/// One kernel, chosen for one node or several, for all the shapes that they may have. Choosing
/// reads no weight and allocates no tensor.
struct Step : runtime::FusedNodes {
  /// Sizes the kernel for these shapes, or declines them. The launch may point at the step.
  using Sizer = std::optional<Launch>(const Step& step, const Shapes& shapes,
                                      const kernels::Target& target);

  /// A step for this node alone, which reads the node's first input.
  Step(Kernel which, const Node& node, std::function<Sizer> sizer)
      : FusedNodes{.nodes = {&node}}, kernel(which), launch_for(std::move(sizer)) {
    if (!node.inputs.empty()) inputs.push_back(node.inputs[0]);
  }

  const Node& node() const { return *nodes[0]; }
  /// The main node's input of this number; no value if it has none.
  Value input(std::size_t index = 0) const {
    return index < node().inputs.size() ? node().inputs[index] : Value();
  }
  Value output() const { return outputs()[0]; }

  /// Packs the weights. This is done once, before the first run.
  void bind(runtime::WeightStore& store, Precision precision);

  Kernel kernel;
  std::function<Sizer> launch_for;
  /// Most kernels cannot take an input that has no elements, unless the output has none either.
  bool takes_empty_inputs = false;
  /// The kernel may refuse its inputs' values, so it must run even if its outputs are empty.
  bool checks_inputs = false;
  /// Steps that multiply by weights take denormals for zero where `Lowering` allows it, which is
  /// much faster and moves a sum by next to nothing. The others keep them.
  bool flushes_denormals = false;

  /// The right-hand side of the step's product, if that is a constant, and how it is packed.
  Constant weights;
  kernels::MatrixLayout weights_layout{};

  /// What `bind` makes of the weights, the scale and the bias.
  PackedMatrices packed_weights;
  ChannelValues scale_values;
  ChannelValues bias_values;
};

/// A step that reads all of the node's inputs, empty ones too, and may refuse their values.
Step checking_step(Kernel kernel, const Node& node, std::function<Step::Sizer> sizer);

inline int element_bytes(const Shapes& shapes, Value value) {
  return static_cast<int>(size_of(shapes.fact(value).dtype));
}

/// True if a step that divides its output into this many slices should offer a `Slicing`. Bands
/// hold elements of a float's size, and a step with few slices would limit the number of bands.
bool can_run_in_bands(const Shapes& shapes, Value output, std::int64_t slices);

/// The number of parts to make of `count` items that take `cycles` each, for a kernel that needs
/// working memory for each part. It is 1 if sharing them among threads would not pay.
std::int64_t parts_to_share(std::int64_t count, std::int64_t cycles, const kernels::Target& target);

/// True if every output is empty and the step checks nothing, so that there is nothing to launch.
bool gives_nothing(const Step& step, const Shapes& shapes);

/// A step's launch for these shapes. Returns nothing if the step cannot take them, or if a guess
/// that was made in fusing its nodes proves wrong.
std::optional<Launch> launch_of(const Step& step, const Shapes& shapes,
                                const kernels::Target& target);

runtime::Description describe(const Step& step, const Launch& launch);

}  // namespace netlift::cpu
