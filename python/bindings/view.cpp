#include "netlift/view.h"

#include <nanobind/stl/optional.h>

#include "bindings/gil.h"
#include "bindings/model.h"
#include "bindings/objects.h"
#include "model/profile.h"
#include "netlift/latency.h"

namespace netlift::python {
namespace {

// netlift/_viewing.py has checked the arguments. `color` is the number of a ViewColor.
nb::str draw(const PythonModel& self, bool is_svg, bool simplified, std::optional<int> color,
             bool measure, const LatencyTable* table) {
  ViewOptions options{is_svg ? ViewFormat::svg : ViewFormat::html, simplified};
  if (color) options.color = static_cast<ViewColor>(*color);
  return to_python(without_gil("Error", [&] {
    if (measure) options.measured = measure_layers(self.model, self.options);
    if (table != nullptr) options.predicted = table->predict(self.model);
    return view(self.model, options);
  }));
}

void bind_view(nb::module_& module) {
  module.def("draw", draw, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg().none());
}

const Submodule view_submodule("view", bind_view);

}  // namespace
}  // namespace netlift::python
