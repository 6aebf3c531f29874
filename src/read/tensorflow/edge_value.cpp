#include "read/tensorflow/edge_value.h"

#include "ops/unsupported.h"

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
       graph.add_node(ops::Unsupported{blocker->reason, std::move(outputs)}, std::move(values))) {
    items.emplace_back(Wire(graph, value)).blocker = blocker;
  }
  graph.set_origin(origin);
  return items;
}

Shape loosened(const Shape& a, const Shape& b) {
  if (!a.is_ranked() || !b.is_ranked() || a.rank() != b.rank()) return Shape::unranked();
  std::vector<Dim> dims;
  dims.reserve(a.rank());
  for (int axis = 0; axis < a.rank(); ++axis) {
    dims.push_back(a[axis].is_number() && a[axis] == b[axis] ? a[axis] : Dim::unknown());
  }
  return dims;
}

ListItems loosened(const ListItems& a, const ListItems& b) {
  ListItems either{loosened(a.declared, b.declared), a.written ? a.written : b.written,
                   a.grows || b.grows};
  if (a.written && b.written) either.written = loosened(*a.written, *b.written);
  return either;
}

}  // namespace netlift::tensorflow
