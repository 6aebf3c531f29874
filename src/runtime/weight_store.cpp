#include "runtime/weight_store.h"

#include <utility>

namespace netlift::runtime {

WeightStore::WeightStore(const Graph& graph) { add_constants_of(graph); }

void WeightStore::add_constants_of(const Graph& graph) {
  for (std::int32_t index = 0; std::cmp_less(index, graph.value_count()); ++index) {
    const Constant& constant = graph.fact({index}).constant;
    if (constant) forms_.try_emplace(constant);
  }
  for (const Node& node : graph.nodes()) {
    for (const Subgraph& subgraph : node.op.subgraphs()) add_constants_of(*subgraph);
  }
}

Tensor WeightStore::get(const Constant& constant, const WeightFormat& format, const Maker& make) {
  const auto forms = forms_.find(constant);
  if (forms == forms_.end()) return make(nullptr);
  const std::lock_guard lock(mutex_);
  Tensor& form = forms->second[format];
  if (!form) form = make(&slabs_);
  return form;
}

}  // namespace netlift::runtime
