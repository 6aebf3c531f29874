#include "model/cost.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "base/budget.h"
#include "compose/deferred.h"
#include "model/trip_count.h"
#include "ops/control_flow.h"
#include "ops/unsupported.h"
#include "tensor/extents.h"

namespace netlift {
namespace {

using Count = std::optional<std::int64_t>;

// The numbers that free sizes are counted as, by the names of their symbols.
using AssumedSizes = std::map<std::string, std::int64_t>;

// Counting a loop's iterations takes a few nodes for each. This keeps it to a fraction of a second.
constexpr Limits counting_limits{.nodes = 100'000, .folding = 10'000'000};

Count sum_of(Count a, Count b) { return a && b ? Count(checked_add(*a, *b)) : Count(); }
Count larger_of(Count a, Count b) { return a && b ? std::max(a, b) : Count(); }

Count product_of(Count a, Count b) {
  if (a == 0 || b == 0) return 0;
  return a && b ? Count(checked_multiply(*a, *b)) : Count();
}

Count with_sizes(Dim amount, const AssumedSizes& sizes) {
  for (auto size = sizes.begin(); size != sizes.end() && !amount.is_number();) {
    const Dim quotient = exact_div(amount, Dim::symbol(size->first));
    if (quotient.is_unknown()) {
      ++size;
    } else {
      amount = quotient * size->second;
    }
  }
  return amount.is_number() ? Count(amount.number()) : std::nullopt;
}

// If a tensor's shape is not derived from other shapes, a free first size is taken for the batch.
// That goes for the model's inputs, and for the results of an unsupported layer. In a subgraph it
// goes for the items of a list, which is how a loop reads its input sequence.
void assume_batch_of_one(const Graph& graph, bool is_subgraph, AssumedSizes& sizes) {
  const auto is_list = [&](Value value) { return value && graph.dtype(value) == DType::list; };
  for (Value value{0}; std::cmp_less(value.index, graph.value_count()); ++value.index) {
    const Node* node = graph.producer(value);
    const bool is_underived = node == nullptr
                                  ? !is_subgraph
                                  : node->op.as<ops::Unsupported>() != nullptr ||
                                        (is_subgraph && std::ranges::any_of(node->inputs, is_list));
    const Shape& shape = graph.shape(value);
    if (!is_underived || !shape.is_ranked() || shape.rank() == 0) continue;
    if (const auto name = shape[0].symbol_name()) sizes.emplace(*name, 1);
  }
}

// A subgraph has symbols of its own, which take their sizes from its operands. The first `carried`
// operands change from one iteration to the next, so a size that only starts fixed stays unknown.
AssumedSizes sizes_inside(const Graph& subgraph, const Graph& outer,
                          std::span<const Value> operands, std::size_t carried,
                          const AssumedSizes& outer_sizes) {
  AssumedSizes sizes;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const Shape& declared = subgraph.shape(subgraph.inputs()[index].value);
    const Shape& given = outer.shape(operands[index]);
    for (int axis = 0; declared.is_ranked() && given.is_ranked() && axis < given.rank(); ++axis) {
      const auto name = declared[axis].symbol_name();
      if (!name || (index < carried && given[axis].is_number())) continue;
      if (const Count size = with_sizes(given[axis], outer_sizes)) sizes.emplace(*name, *size);
    }
  }
  assume_batch_of_one(subgraph, true, sizes);
  return sizes;
}

// Graph::macs is unknown wherever an operand is a list or has an unknown rank, as in most loops.
// That does not matter for an operator that only moves data or works on single elements.
bool may_have_products(const Op& op) {
  const Traits traits = op.traits();
  return op.as<ops::Deferred>() != nullptr ||
         !(traits.takes_lists || traits.elementwise || traits.reshapes || traits.moved_inputs != 0);
}

// Combines `other` into `cost`, in the total and for each layer.
void merge(Cost& cost, const Cost& other, Count (*combine)(Count, Count)) {
  cost.total = combine(cost.total, other.total);
  for (const auto& [origin, macs] : other.by_origin) {
    Count& own = cost.by_origin.try_emplace(origin, 0).first->second;
    own = combine(own, macs);
  }
}

class CostCounter {
 public:
  explicit CostCounter(const std::vector<SourceLayer>& layers) {
    for (const SourceLayer& layer : layers) listed_.insert(layer.origin.get());
  }

  // TensorFlow lists the nodes of a subgraph as layers, and other formats do not. A node that is
  // not listed counts for `owner`, the layer that holds the subgraph.
  Cost of_graph(const Graph& graph, const AssumedSizes& sizes, const Origin* owner) const {
    const std::vector<int> uses = count_uses(graph);
    Cost cost;
    for (const Node& node : graph.nodes()) {
      const Origin* const layer = node.origin ? &node.origin->layer() : nullptr;
      Cost own = of_node(graph, node, sizes, listed_.contains(layer) ? layer : owner);
      if (!is_live(node, uses)) own.total = 0;
      merge(cost, own, sum_of);
    }
    return cost;
  }

 private:
  Cost of_node(const Graph& graph, const Node& node, const AssumedSizes& sizes,
               const Origin* layer) const {
    const auto of_subgraph = [&](const Subgraph& subgraph, std::span<const Value> operands,
                                 std::size_t carried) {
      return of_graph(*subgraph, sizes_inside(*subgraph, graph, operands, carried, sizes), layer);
    };
    if (const auto* op = node.op.as<ops::If>()) {
      const std::span operands = std::span(node.inputs).subspan(1);
      Cost cost = of_subgraph(op->then_branch, operands, 0);
      merge(cost, of_subgraph(op->else_branch, operands, 0), larger_of);
      return cost;
    }
    if (const auto* op = node.op.as<ops::While>()) {
      Cost cost = of_subgraph(op->body, node.inputs, node.outputs.size());
      merge(cost, of_subgraph(op->condition, node.inputs, node.outputs.size()), sum_of);
      const Count trips = cost.total == 0 ? Count() : trip_count(graph, *op, node.inputs);
      cost.total = product_of(cost.total, trips);
      for (auto& [origin, macs] : cost.by_origin) macs = product_of(macs, trips);
      return cost;
    }
    if (node.op.as<ops::Unsupported>() != nullptr) return {0, {{layer, std::nullopt}}};
    const Count macs = may_have_products(node.op) ? with_sizes(graph.macs(node), sizes) : 0;
    return {macs, {{layer, macs}}};
  }

  std::set<const Origin*> listed_;
};

}  // namespace

Cost cost_of(const Network& network) {
  const Budget budget(counting_limits);
  AssumedSizes sizes;
  assume_batch_of_one(network.graph, false, sizes);
  return CostCounter(network.layers).of_graph(network.graph, sizes, nullptr);
}

}  // namespace netlift
