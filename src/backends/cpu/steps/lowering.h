#pragma once

#include <optional>

#include "backends/cpu/steps/step.h"
#include "runtime/program.h"

namespace netlift::cpu {

/// A segment as the rules see it while they choose its steps.
class Lowering : public runtime::Grouping {
 public:
  Lowering(const Graph& graph, const runtime::ShapeSolver& solver,
           const runtime::ModelTraits& traits, const kernels::Target& target)
      : Grouping(graph, solver), traits_(traits), target_(target) {}

  const runtime::ModelTraits& traits() const { return traits_; }
  const kernels::Target& target() const { return target_; }
  const Shape& shape(Value value) const { return graph().shape(value); }

  /// False if the model has an epsilon that a product could take for zero.
  bool may_flush_denormals() const;

  /// True if the node makes float32. In a model with a denormal epsilon an exponential does not
  /// suit, since the kernels' would give 0 for results that are larger than that epsilon.
  bool suits_float_kernels(const Node& node) const;

  /// Fuses the activation that follows the step, if the kernels have it.
  void fuse_activation(Step& step) const;

 private:
  const runtime::ModelTraits& traits_;
  const kernels::Target& target_;
};

/// A rule offers a step that starts at a pending node, or declines.
using LoweringRule = std::optional<Step>(const Lowering& lowering, const Node& node);

// Each rule is in the file of its name.

/// These are asked only about nodes that suit the float kernels.
LoweringRule lower_winograd, lower_line_winograd, lower_depthwise, lower_convolution, lower_matmul,
    lower_attention, lower_recurrent, lower_normalize, lower_softmax, lower_pool, lower_resize;

/// These look at the dtypes themselves.
LoweringRule lower_elementwise, lower_reduce, lower_copy, lower_concat, lower_transpose, lower_pad,
    lower_gather, lower_view, lower_range, lower_top_k, lower_fourier, lower_half_cast;

/// The step that runs a node's reference code.
Step reference_step(const Node& node);

/// That step's launch. Another step can use it for shapes that are not worth a kernel, provided
/// that the step reads all of the node's inputs.
Step::Sizer launch_reference;

}  // namespace netlift::cpu
