#include "read/tensorflow/edge_value.h"

#include "ops/unsupported.h"
#include "read/common/common_shape.h"

namespace netlift::tensorflow {

EdgeValues add_unsupported(Graph& graph, const std::shared_ptr<const Blocker>& blocker,
                           std::vector<Fact> outputs, const EdgeValues& inputs) {
  std::vector<Value> values;
  for (const EdgeValue& input : inputs) {
    if (input.wire) values.push_back(input.wire.value());
  }
  const std::shared_ptr<const Origin> origin = graph.origin();
  graph.set_origin(blocker->origin);
  EdgeValues items;
  for (const Value value :
       graph.add_node(ops::Unsupported{blocker->reason, std::move(outputs), blocker->kind},
                      std::move(values))) {
    items.emplace_back(Wire(graph, value)).blocker = blocker;
  }
  graph.set_origin(origin);
  return items;
}

ListItems common_items(const ListItems& a, const ListItems& b) {
  ListItems either{common_shape(a.declared, b.declared), a.written ? a.written : b.written,
                   a.grows || b.grows};
  if (a.written && b.written) either.written = common_shape(*a.written, *b.written);
  return either;
}

}  // namespace netlift::tensorflow
