#include "read/tensorflow/ops/common.h"

#include <algorithm>
#include <limits>

#include "base/option.h"
#include "compose/complex.h"
#include "ops/control_flow.h"
#include "ops/gather.h"
#include "ops/range.h"
#include "ops/repeat.h"
#include "ops/shape_of.h"
#include "ops/transpose.h"
#include "tensor/elements.h"

namespace netlift::tensorflow {

double largest_finite(DType dtype) {
  switch (dtype) {
    case DType::float16: return 0x1.ffcp15;
    case DType::bfloat16: return 0x1.fep127;
    case DType::float32: return std::numeric_limits<float>::max();
    default: return std::numeric_limits<double>::max();
  }
}

Wire nan_as_worst(Wire x, bool seeks_largest) {
  if (!is_float(x.dtype())) return x;
  const Wire worst = x.scalar((seeks_largest ? -1 : 1) * largest_finite(x.dtype()));
  return select(compare(seeks_largest ? Relation::greater : Relation::less, x, worst), x, worst);
}

int rank_of(Wire x) {
  require(x.shape().is_ranked(),
          "the number of its input's axes is not known; fix the inputs' shapes with ",
          option("shapes"));
  return x.rank();
}

Wire with_rank(Wire x, int rank) {
  if (!x.shape().is_ranked()) return emit(ops::Transpose{axis_range(0, rank)}, {x});
  require(x.rank() == rank, "expected a tensor of ", rank, " axes but found ", x.shape());
  return x;
}

Wire rounded(Wire x) {
  return cast(unary(UnaryFunction::sign, cast(x, DType::float64)) *
                  floor(unary(UnaryFunction::abs, cast(x, DType::float64)) + 0.5),
              x.dtype());
}

Wire transposed_if(bool is_transposed, Wire x) {
  if (!is_transposed) return x;
  rank_of(x);
  return move_axis(x, -1, -2);
}

Wire squared_length(Wire z) {
  return unary(UnaryFunction::square, cast(real_part(z), DType::float64)) +
         unary(UnaryFunction::square, cast(imaginary_part(z), DType::float64));
}

Wire complex_length(Wire z) {
  return cast(unary(UnaryFunction::sqrt, squared_length(z)), DType::float32);
}

Wire complex_angle(Wire z) {
  return binary(BinaryFunction::atan2, imaginary_part(z), real_part(z));
}

Wire shape_of(Wire x) { return emit(ops::ShapeOf{}, {x}); }

Wire count_to(Wire limit) { return emit(ops::Range{}, {limit.scalar(0), limit, limit.scalar(1)}); }

Wire full(Wire sizes, DType dtype, double value) {
  return emit(ops::Expand{}, {sizes.constant(filled(dtype, {}, value)), sizes});
}

Wire with_trailing_axes(Wire x, int count) { return unsqueeze(x, axis_range(-count, 0)); }

Wire take(Wire x, Wire indices, std::int64_t axis, int batch_axes) {
  return emit(ops::Gather{axis, batch_axes, false}, {x, indices});
}

Wire mirror_padded(NodeContext& node, Wire x, Wire amounts) {
  const bool repeats_edge = node.choice("mode", {"REFLECT", "SYMMETRIC"}) == 1;
  return emit(ops::Pad{repeats_edge ? ops::Pad::Mode::symmetric : ops::Pad::Mode::reflect},
              {x, amounts});
}

Wire producer_input(Wire x, int index) {
  return {x.graph(), x.graph().producer(x.value())->inputs.at(index)};
}

std::vector<Wire> counted_loop(Wire count, const std::vector<Wire>& operands, int carried,
                               const LoopBody& loop_body) {
  std::vector<Wire> all{count.scalar(0)};
  all.insert(all.end(), operands.begin(), operands.end());
  all.push_back(count);
  const auto enter = [&](Graph& graph) {
    graph.set_origin(count.graph().origin());
    std::vector<Wire> inner;
    inner.reserve(all.size());
    for (const Wire& outer : all) {
      inner.emplace_back(graph, graph.add_input(text("operand", inner.size()), outer.dtype(),
                                                outer.shape().without_symbols()));
      const bool is_fixed = std::ssize(inner) > carried + 1 && outer.fact().constant;
      if (is_fixed) inner.back() = inner.back().constant(outer.fact().constant);
    }
    return inner;
  };
  const auto condition = std::make_shared<Graph>();
  std::vector<Wire> inner = enter(*condition);
  condition->add_output("continues", compare(Relation::less, inner[0], inner.back()).value());

  const auto body = std::make_shared<Graph>();
  inner = enter(*body);
  body->add_output("round", (inner[0] + 1).value());
  for (const Wire next : loop_body(inner[0], {inner.begin() + 1, inner.end() - 1})) {
    body->add_output("carried", next.value());
  }
  const std::vector<Wire> results = emit_all(ops::While{condition, body}, all);
  return {results.begin() + 1, results.end()};
}

}  // namespace netlift::tensorflow
