// Ops that write at indices, into a copy of a tensor or into a variable.

#include "read/tensorflow/ops/scatter.h"

#include "ops/repeat.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

enum class ScatterKind : std::uint8_t { replace, add, subtract, multiply, divide, min, max };

Wire scatter(Update update, Wire x, Wire indices, Wire values) {
  return emit(ops::ScatterND{update}, {x, indices, values});
}

Wire scatter(ScatterKind kind, Wire x, Wire indices, Wire values) {
  switch (kind) {
    case ScatterKind::replace: return scatter(Update::replace, x, indices, values);
    case ScatterKind::add: return scatter(Update::add, x, indices, values);
    case ScatterKind::subtract: return scatter(Update::add, x, indices, -values);
    case ScatterKind::multiply: return scatter(Update::multiply, x, indices, values);
    case ScatterKind::divide:
      return x / scatter(Update::multiply, full(shape_of(x), x.dtype(), 1), indices, values);
    case ScatterKind::min: return scatter(Update::min, x, indices, values);
    default: return scatter(Update::max, x, indices, values);
  }
}

template <ScatterKind kind>
Wire read_nd_update(NodeContext& node) {
  require_checked_indices(node);
  return scatter(kind, node[0], node[1], node[2]);
}

// Updates whole rows. The update may be one scalar for all of them.
template <ScatterKind kind>
Wire read_scatter_update(NodeContext& node) {
  Wire values = node[2];
  if (values.shape() == Shape{}) {
    values = expand(values, {shape_of(node[1]), sizes_of(node[0], 1, rank_of(node[0]))});
  }
  return scatter(kind, node[0], unsqueeze(node[1], {-1}), values);
}

Wire read_scatter_nd(NodeContext& node) {
  require_checked_indices(node);
  return scatter(Update::add, full(node[2], node[1].dtype(), 0), node[0], node[1]);
}

Wire read_sparse_to_dense(NodeContext& node) {
  node.ignore("validate_indices");
  const Wire indices = rank_of(node[0]) == 2 ? node[0] : reshape(node[0], {-1, 1});
  return scatter(Update::replace, emit(ops::Expand{}, {node[3], node[1]}), indices,
                 expand(node[2], {size_of(indices, 0)}));
}

}  // namespace

Wire scatter_rows(Update update, Wire x, Wire rows, Wire values) {
  return scatter(update, x, unsqueeze(rows, {-1}), values);
}

void require_checked_indices(NodeContext& node) {
  node.choice("bad_indices_policy", {"", "DEFAULT", "ERROR"});
}

Family scatter_ops() {
  using enum ScatterKind;
  return {
      {"ResourceScatterAdd ScatterAdd", assign_to_variable<read_scatter_update<add>>},
      {"ResourceScatterDiv ScatterDiv", assign_to_variable<read_scatter_update<divide>>},
      {"ResourceScatterMax ScatterMax", assign_to_variable<read_scatter_update<max>>},
      {"ResourceScatterMin ScatterMin", assign_to_variable<read_scatter_update<min>>},
      {"ResourceScatterMul ScatterMul", assign_to_variable<read_scatter_update<multiply>>},
      {"ResourceScatterNdAdd ScatterNdAdd", assign_to_variable<read_nd_update<add>>},
      {"ResourceScatterNdMax ScatterNdMax", assign_to_variable<read_nd_update<max>>},
      {"ResourceScatterNdMin ScatterNdMin", assign_to_variable<read_nd_update<min>>},
      {"ResourceScatterNdSub ScatterNdSub", assign_to_variable<read_nd_update<subtract>>},
      {"ResourceScatterNdUpdate ScatterNdUpdate", assign_to_variable<read_nd_update<replace>>},
      {"ResourceScatterSub ScatterSub", assign_to_variable<read_scatter_update<subtract>>},
      {"ResourceScatterUpdate ScatterUpdate", assign_to_variable<read_scatter_update<replace>>},
      {"ScatterNd", read_scatter_nd},
      {"ScatterNdNonAliasingAdd TensorScatterAdd", read_nd_update<add>},
      {"SparseToDense", read_sparse_to_dense},
      {"TensorScatterMax", read_nd_update<max>},
      {"TensorScatterMin", read_nd_update<min>},
      {"TensorScatterSub", read_nd_update<subtract>},
      {"TensorScatterUpdate", read_nd_update<replace>},
  };
}

}  // namespace netlift::tensorflow
