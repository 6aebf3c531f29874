#include "read/tensorflow/ops/common.h"

#include "base/option.h"
#include "compose/float_limits.h"
#include "ops/control_flow.h"

namespace netlift::tensorflow {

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

Wire round_half_away(Wire x) {
  const Wire wide = cast(x, DType::float64);
  return cast(sign(wide) * floor(abs(wide) + 0.5), x.dtype());
}

Wire ranked(Wire x) { return with_rank(x, rank_of(x)); }

Wire transposed_if(bool is_transposed, Wire x) {
  return is_transposed ? matrix_transpose(ranked(x)) : x;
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
  condition->add_output("continues", (inner[0] < inner.back()).value());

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
