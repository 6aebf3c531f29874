#include "runtime/weight_store.h"

#include <utility>
#include <vector>

#include "passes/sharing.h"

namespace netlift::runtime {
namespace {

void list_constants(const Graph& graph, std::vector<Constant>& constants) {
  for (std::int32_t index = 0; std::cmp_less(index, graph.value_count()); ++index) {
    if (const Constant& constant = graph.fact({index}).constant) constants.push_back(constant);
  }
  for (const Node& node : graph.nodes()) {
    for (const Subgraph& subgraph : node.op.subgraphs()) list_constants(*subgraph, constants);
  }
}

}  // namespace

WeightStore::WeightStore(const Graph& graph) {
  std::vector<Constant> constants;
  list_constants(graph, constants);
  passes::EqualConstants equal;
  for (const Constant& constant : constants) {
    std::shared_ptr<Forms>& forms =
        forms_[constant.recipe() ? equal.first_like(constant) : constant];
    if (!forms) forms = std::make_shared<Forms>();
    forms_[constant] = forms;
  }
}

Tensor WeightStore::get(const Constant& constant, const WeightFormat& format, const Maker& make) {
  const auto forms = forms_.find(constant);
  if (forms == forms_.end()) return make(nullptr);
  const std::lock_guard lock(mutex_);
  Tensor& form = (*forms->second)[format];
  if (!form) form = make(&slabs_);
  return form;
}

}  // namespace netlift::runtime
