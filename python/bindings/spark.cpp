#include <nanobind/stl/vector.h>

#include "bindings/model.h"
#include "model/loaded_model.h"
#include "passes/missing.h"

namespace netlift::python {
namespace {

// One for each input.
std::vector<bool> inputs_handle_missing(const PythonModel& self) {
  const Graph& graph = ModelAccess::loaded(self.model).network.graph;
  std::vector<bool> answers(graph.inputs().size());
  for (std::size_t input = 0; input < answers.size(); ++input) {
    answers[input] = handles_missing(graph, input);
  }
  return answers;
}

void bind_spark(nb::module_& module) { module.def("handles_missing", inputs_handle_missing); }

const Feature spark_feature("spark", bind_spark);

}  // namespace
}  // namespace netlift::python
