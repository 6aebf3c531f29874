#include "netlift/latency.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/gil.h"
#include "bindings/model.h"
#include "bindings/objects.h"

// netlift/_latency.py has checked the arguments, and wraps the results in its own classes.

namespace netlift::python {
namespace {

constexpr const char* latency_error = "LatencyError";

LatencyStyle style_named(const std::string& name) {
  if (name == "netlift") return LatencyStyle::netlift;
  return name == "light-nas" ? LatencyStyle::light_nas : LatencyStyle::paddleslim;
}

nb::list kernel_fields(const std::vector<KernelLatency>& kernels) {
  constexpr std::array sources{"measured", "estimated", "unknown"};
  nb::list fields;
  for (const auto& [layer, key, source, milliseconds] : kernels) {
    fields.append(nb::make_tuple(to_python(layer), to_python(key),
                                 sources.at(static_cast<int>(source)), milliseconds));
  }
  return fields;
}

nb::tuple latency_fields(const LatencyTable& table, const PythonModel& self) {
  const Latency latency = without_gil(latency_error, [&] { return table.predict(self.model); });
  return nb::make_tuple(latency.milliseconds, latency.low, latency.high,
                        kernel_fields(latency.kernels), latency.ops_without_key,
                        to_python(latency.notes));
}

LatencyTable calibrate_table(const std::string& style, int threads, nb::handle precision,
                             double seconds) {
  const CalibrationOptions options{style_named(style), threads, precision_from(precision), seconds,
                                   allow_interrupt};
  return without_gil(latency_error, [&] { return LatencyTable::calibrate(options); });
}

LatencyTable add_models(const LatencyTable& table, const nb::list& given) {
  std::vector<Model> models;
  for (const nb::handle model : given) models.push_back(nb::cast<const PythonModel&>(model).model);
  return without_gil(latency_error, [&] { return table.with_kernels_of(models, allow_interrupt); });
}

void bind_latency(nb::module_& module) {
  using Path = std::filesystem::path;
  nb::class_<LatencyTable>(module, "Table")
      .def("predict", latency_fields)
      .def("with_kernels_of", add_models)
      .def("measure",
           [](const LatencyTable& table, const PythonModel& self, double seconds) {
             return without_gil(latency_error, [&] { return table.measure(self.model, seconds); });
           })
      .def("save", [](const LatencyTable& table,
                      const Path& path) { without_gil(latency_error, [&] { table.save(path); }); })
      .def("description", [](const LatencyTable& table) { return to_python(table.description()); })
      .def("threads", &LatencyTable::threads)
      .def("size", &LatencyTable::size);
  module.def("load_table", [](const Path& path) {
    return without_gil(latency_error, [&] { return LatencyTable::load(path); });
  });
  module.def("calibrate", calibrate_table, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("keys", [](const PythonModel& self, const std::string& style) {
    return kernel_fields(without_gil(latency_error, [&] {
      return latency_keys(self.model, style_named(style), self.options.threads);
    }));
  });
}

const Submodule latency_submodule("latency", bind_latency);

}  // namespace
}  // namespace netlift::python
