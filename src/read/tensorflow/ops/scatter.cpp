// Ops that write at indices, into a copy of a tensor or into a variable.

#include "read/tensorflow/ops/scatter.h"

#include "ops/repeat.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

enum class ScatterKind : std::uint8_t { replace, add, subtract, multiply, divide, min, max };

Wire scatter(Update update, Wire x, Wire places, Wire values) {
  return emit(ops::ScatterND{update}, {x, places, values});
}

Wire scatter(ScatterKind kind, Wire x, Wire places, Wire values) {
  switch (kind) {
    case ScatterKind::replace: return scatter(Update::replace, x, places, values);
    case ScatterKind::add: return scatter(Update::add, x, places, values);
    case ScatterKind::subtract: return scatter(Update::add, x, places, -values);
    case ScatterKind::multiply: return scatter(Update::multiply, x, places, values);
    case ScatterKind::divide:
      return x / scatter(Update::multiply, full(shape_of(x), x.dtype(), 1), places, values);
    case ScatterKind::min: return scatter(Update::min, x, places, values);
    default: return scatter(Update::max, x, places, values);
  }
}

template <ScatterKind kind>
Wire scatter_places(Call& call) {
  require_checked_indices(call);
  return scatter(kind, call[0], call[1], call[2]);
}

// One scalar may stand for all the values.
template <ScatterKind kind>
Wire scatter_variable_rows(Call& call) {
  Wire values = call[2];
  if (values.shape() == Shape{}) {
    values = expand(values, {shape_of(call[1]), sizes_of(call[0], 1, rank_of(call[0]))});
  }
  return scatter(kind, call[0], unsqueeze(call[1], {-1}), values);
}

Wire scatter_into_zeros(Call& call) {
  require_checked_indices(call);
  return scatter(Update::add, full(call[2], call[1].dtype(), 0), call[0], call[1]);
}

Wire sparse_to_dense(Call& call) {
  call.ignore({"validate_indices"});
  const Wire places = rank_of(call[0]) == 2 ? call[0] : reshape(call[0], {-1, 1});
  return scatter(Update::replace, emit(ops::Expand{}, {call[3], call[1]}), places,
                 expand(call[2], {size_of(places, 0)}));
}

}  // namespace

Wire scatter_rows(Update update, Wire x, Wire rows, Wire values) {
  return scatter(update, x, unsqueeze(rows, {-1}), values);
}

void require_checked_indices(Call& call) {
  call.choice("bad_indices_policy", {"", "DEFAULT", "ERROR"});
}

Table scatter_ops() {
  return {
      {"ResourceScatterAdd", written_back<scatter_variable_rows<ScatterKind::add>>},
      {"ResourceScatterDiv", written_back<scatter_variable_rows<ScatterKind::divide>>},
      {"ResourceScatterMax", written_back<scatter_variable_rows<ScatterKind::max>>},
      {"ResourceScatterMin", written_back<scatter_variable_rows<ScatterKind::min>>},
      {"ResourceScatterMul", written_back<scatter_variable_rows<ScatterKind::multiply>>},
      {"ResourceScatterNdAdd", written_back<scatter_places<ScatterKind::add>>},
      {"ResourceScatterNdMax", written_back<scatter_places<ScatterKind::max>>},
      {"ResourceScatterNdMin", written_back<scatter_places<ScatterKind::min>>},
      {"ResourceScatterNdSub", written_back<scatter_places<ScatterKind::subtract>>},
      {"ResourceScatterNdUpdate", written_back<scatter_places<ScatterKind::replace>>},
      {"ResourceScatterSub", written_back<scatter_variable_rows<ScatterKind::subtract>>},
      {"ResourceScatterUpdate", written_back<scatter_variable_rows<ScatterKind::replace>>},
      {"ScatterAdd", written_back<scatter_variable_rows<ScatterKind::add>>},
      {"ScatterDiv", written_back<scatter_variable_rows<ScatterKind::divide>>},
      {"ScatterMax", written_back<scatter_variable_rows<ScatterKind::max>>},
      {"ScatterMin", written_back<scatter_variable_rows<ScatterKind::min>>},
      {"ScatterMul", written_back<scatter_variable_rows<ScatterKind::multiply>>},
      {"ScatterNd", scatter_into_zeros},
      {"ScatterNdAdd", written_back<scatter_places<ScatterKind::add>>},
      {"ScatterNdMax", written_back<scatter_places<ScatterKind::max>>},
      {"ScatterNdMin", written_back<scatter_places<ScatterKind::min>>},
      {"ScatterNdNonAliasingAdd", scatter_places<ScatterKind::add>},
      {"ScatterNdSub", written_back<scatter_places<ScatterKind::subtract>>},
      {"ScatterNdUpdate", written_back<scatter_places<ScatterKind::replace>>},
      {"ScatterSub", written_back<scatter_variable_rows<ScatterKind::subtract>>},
      {"ScatterUpdate", written_back<scatter_variable_rows<ScatterKind::replace>>},
      {"SparseToDense", sparse_to_dense},
      {"TensorScatterAdd", scatter_places<ScatterKind::add>},
      {"TensorScatterMax", scatter_places<ScatterKind::max>},
      {"TensorScatterMin", scatter_places<ScatterKind::min>},
      {"TensorScatterSub", scatter_places<ScatterKind::subtract>},
      {"TensorScatterUpdate", scatter_places<ScatterKind::replace>},
  };
}

}  // namespace netlift::tensorflow
