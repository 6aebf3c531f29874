#include "ops/attention.h"

#include "backends/cpu/kernels/attention.h"
#include "backends/cpu/steps/lowering.h"

namespace netlift::cpu {
namespace {

struct Attend {
  void run(const Buffers& buffers) const {
    using enum ops::Attention::Input;
    kernels::attend(attention,
                    {buffers(step.input(query)), buffers(step.input(key)),
                     buffers(step.input(value)), buffers(step.input(bias)),
                     buffers.of<const bool>(step.input(mask)), buffers(step.output())},
                    buffers.scratch, buffers.pool);
  }

  const Step& step;
  kernels::Attention attention;
};

// The kernel's view of an array that has these strides along the operator's standard axes.
// `is_shared` is for the key and the value, which have one head for each group of query heads.
kernels::Attention::Strides strides_for(const Extents& standard, std::int64_t group,
                                        bool is_shared) {
  const int batch_rank = standard.size() - 2;
  kernels::Attention::Strides strides{.heads = std::span(standard).first(batch_rank),
                                      .row = standard[batch_rank],
                                      .key = standard[batch_rank + 1]};
  if (group > 1 && !is_shared) {
    strides.member = strides.heads[batch_rank - 1];
    strides.heads[batch_rank - 1] *= group;
  }
  return strides;
}

std::optional<Launch> launch_attention(const Step& step, const Shapes& shapes,
                                       const kernels::Target& target) {
  using enum ops::Attention::Input;
  const auto& op = *step.node().op.as<ops::Attention>();
  const Extents sizes = op.standard_sizes(shapes[step.output()]);
  const int batch_rank = sizes.size() - 2;
  const auto standard_strides = [&](ops::Attention::Input input) {
    return step.input(input) ? op.input_strides(input, shapes[step.input(input)])
                             : Extents::zeros(sizes.size());
  };
  const Extents key_strides = standard_strides(key);
  const Extents value_strides = standard_strides(value);
  const int head_axis = batch_rank - 1;
  // In multi-query attention a single key/value head is broadcast to all the others.
  const bool has_one_head =
      batch_rank > 0 && key_strides[head_axis] == 0 && value_strides[head_axis] == 0;
  const std::int64_t group = has_one_head ? sizes[head_axis] : op.group;

  using ZeroedRows = ops::Attention::ZeroedRows;
  kernels::Attention attention{
      .heads = std::span(sizes).first(batch_rank),
      .group = group,
      .queries = sizes[batch_rank],
      .keys = shapes[step.input(key)][op.input_orders[key][batch_rank]],
      .depth = shapes[step.input(query)].back(),
      .value_depth = sizes[batch_rank + 1],
      .query = strides_for(standard_strides(query), group, false),
      .key = strides_for(key_strides, group, true),
      .value = strides_for(value_strides, group, true),
      .bias = strides_for(standard_strides(bias), group, false),
      .mask = strides_for(standard_strides(mask), group, false),
      .output = strides_for(op.output_strides(shapes[step.output()]), group, false),
      .scale = static_cast<float>(op.scale),
      .masked_score = static_cast<float>(op.masked_score),
      .zeroes_unreachable_rows = op.zeroed_rows == ZeroedRows::unreachable,
      .zeroes_nan_rows = op.zeroed_rows == ZeroedRows::not_a_number,
      .zeroes_masked_weights = op.zeroes_masked_weights};
  if (group > 1) attention.heads[head_axis] /= group;
  attention.cut_into_parts(target);

  Launch launch(Attend{step, attention});
  launch.scratch_floats = attention.scratch_size();
  launch.sizes = {{Extent::batch, product(attention.heads)},
                  {Extent::rows, attention.rows()},
                  {Extent::keys, attention.keys},
                  {Extent::depth, attention.depth},
                  {Extent::columns, attention.value_depth}};
  return launch;
}

}  // namespace

std::optional<Step> lower_attention(const Lowering& lowering, const Node& node) {
  if (node.op.as<ops::Attention>() == nullptr) return std::nullopt;
  Step step(Kernel::attention, node, launch_attention);
  step.inputs = node.inputs;
  std::erase(step.inputs, Value());
  step.flushes_denormals = lowering.may_flush_denormals();
  return step;
}

}  // namespace netlift::cpu
