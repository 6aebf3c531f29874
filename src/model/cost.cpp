#include "model/cost.h"

#include <algorithm>
#include <utility>

#include "ops/unsupported.h"
#include "tensor/extents.h"

namespace netlift {
namespace {

using Count = std::optional<std::int64_t>;

// The free first sizes of whatever enters the graph from outside, or from a layer that is opaque.
std::vector<Dim> batch_sizes(const Graph& graph) {
  std::vector<Dim> sizes;
  for (Value value{0}; std::cmp_less(value.index, graph.value_count()); ++value.index) {
    const Node* node = graph.producer(value);
    if (node != nullptr && node->op.as<ops::Unsupported>() == nullptr) continue;
    const Shape& shape = graph.shape(value);
    if (!shape.is_ranked() || shape.rank() == 0 || !shape[0].symbol_name()) continue;
    if (std::ranges::find(sizes, shape[0]) == sizes.end()) sizes.push_back(shape[0]);
  }
  return sizes;
}

Count for_one_row(Dim macs, const std::vector<Dim>& batch_sizes) {
  for (const Dim& batch : batch_sizes) {
    while (!macs.is_number() && !exact_div(macs, batch).is_unknown()) macs = exact_div(macs, batch);
  }
  return macs.is_number() ? Count(macs.number()) : std::nullopt;
}

void add(Count& sum, Count more) { sum = sum && more ? Count(checked_add(*sum, *more)) : Count(); }

}  // namespace

Cost cost_of(const Graph& graph) {
  const std::vector<Dim> batches = batch_sizes(graph);
  const std::vector<int> uses = count_uses(graph);
  Cost cost;
  for (const Node& node : graph.nodes()) {
    Count& of_layer = cost.by_origin.try_emplace(node.origin.get(), 0).first->second;
    if (node.op.as<ops::Unsupported>() != nullptr) {
      of_layer = std::nullopt;
      continue;
    }
    const Count macs = for_one_row(graph.macs(node), batches);
    add(of_layer, macs);
    if (is_live(node, uses)) add(cost.total, macs);
  }
  return cost;
}

}  // namespace netlift
