#include "netlift/latency.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/gil.h"
#include "bindings/model.h"
#include "bindings/precision.h"
#include "bindings/submodule.h"

// netlift/_latency.py has checked the words, and wraps what these return.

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
    fields.append(nb::make_tuple(str_of(layer), str_of(key), sources.at(static_cast<int>(source)),
                                 milliseconds));
  }
  return fields;
}

// Lets Ctrl-C through.
void check_signals(double /*share*/) {
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

nb::tuple predict_fields(const LatencyTable& table, const PythonModel& self) {
  const Latency latency = unlocked(latency_error, [&] { return table.predict(self.model); });
  nb::list notes;
  for (const std::string& note : latency.notes) notes.append(str_of(note));
  return nb::make_tuple(latency.milliseconds, latency.low, latency.high,
                        kernel_fields(latency.kernels), latency.ops_without_key, notes);
}

// A fork is not made to wait for these: they need the GIL now and then.
template <class Action>
LatencyTable measuring(const Action& action) {
  try {
    const nb::gil_scoped_release released;
    return action();
  } catch (const Error& error) {
    raise(latency_error, error.what());
  }
}

LatencyTable calibrate_table(const std::string& style, int threads, nb::handle precision,
                             double seconds) {
  const CalibrationOptions options{style_named(style), threads, precision_from(precision), seconds,
                                   check_signals};
  return measuring([&] { return LatencyTable::calibrate(options); });
}

LatencyTable add_models(const LatencyTable& table, const nb::list& given) {
  std::vector<Model> models;
  for (const nb::handle model : given) models.push_back(nb::cast<const PythonModel&>(model).model);
  return measuring([&] { return table.with_kernels_of(models, check_signals); });
}

void bind_latency(nb::module_& module) {
  using Path = std::filesystem::path;
  nb::class_<LatencyTable>(module, "Table")
      .def("predict", predict_fields)
      .def("with_kernels_of", add_models)
      .def("measure",
           [](const LatencyTable& table, const PythonModel& self, double seconds) {
             return unlocked(latency_error, [&] { return table.measure(self.model, seconds); });
           })
      .def("save", [](const LatencyTable& table,
                      const Path& path) { unlocked(latency_error, [&] { table.save(path); }); })
      .def("description", [](const LatencyTable& table) { return str_of(table.description()); })
      .def("threads", &LatencyTable::threads)
      .def("size", &LatencyTable::size);
  module.def("load_table", [](const Path& path) {
    return unlocked(latency_error, [&] { return LatencyTable::load(path); });
  });
  module.def("calibrate", calibrate_table, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("keys", [](const PythonModel& self, const std::string& style) {
    return kernel_fields(unlocked(latency_error, [&] {
      return latency_keys(self.model, style_named(style), self.options.threads);
    }));
  });
}

const Feature latency_feature("latency", bind_latency);

}  // namespace
}  // namespace netlift::python
