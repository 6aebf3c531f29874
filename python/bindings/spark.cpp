#include <nanobind/stl/vector.h>

#include "bindings/gil.h"
#include "bindings/model.h"
#include "model/loaded_model.h"
#include "model/rows.h"
#include "passes/missing.h"

namespace netlift::python {
namespace {

// For each input, whether the model itself replaces its NaNs, so that NaN can stand for null.
std::vector<bool> inputs_handle_missing(const PythonModel& self) {
  const Graph& graph = ModelAccess::loaded(self.model).network.graph;
  std::vector<bool> answers(graph.inputs().size());
  for (std::size_t input = 0; input < answers.size(); ++input) {
    answers[input] = handles_missing(graph, input);
  }
  return answers;
}

bool can_batch_rows(const PythonModel& self,
                    const std::vector<std::vector<std::int64_t>>& row_shapes) {
  return without_gil("UnsupportedError",
                     [&] { return rows_are_independent(self.model, row_shapes); });
}

void bind_spark(nb::module_& module) {
  module.def("handles_missing", inputs_handle_missing);
  module.def("rows_are_independent", can_batch_rows);
}

const Submodule spark_submodule("spark", bind_spark);

}  // namespace
}  // namespace netlift::python
