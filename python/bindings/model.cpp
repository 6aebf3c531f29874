#include "bindings/model.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "base/fail.h"
#include "bindings/arrays.h"
#include "bindings/gil.h"
#include "model/rows.h"

namespace netlift::python {
namespace {

nb::object parsed_json(std::string_view json) {
  return nb::module_::import_("json").attr("loads")(str_of(json));
}

using python::object_of;

nb::object object_of(const std::string& text) { return str_of(text); }

nb::object object_of(const Layer& layer) { return nb::cast(layer, nb::rv_policy::copy); }

template <class Item>
nb::object object_of(const std::vector<Item>& items) {
  nb::list list;
  for (const Item& item : items) list.append(object_of(item));
  return list;
}

nb::dict weights_of(const Layer& layer) {
  nb::dict arrays;
  for (const Weight& weight : layer.weights) {
    require(weight.has_values(), "the layer \"", layer.name,
            "\" has no weights; name their file with weights=");
    nb::str name = str_of(weight.name());
    for (int earlier = 1; arrays.contains(name); ++earlier) {
      name = str_of(text(weight.name(), "#", earlier));
    }
    arrays[name] = array_of(weight.values());
  }
  return arrays;
}

nb::dict metadata_of(const PythonModel& self) {
  nb::dict entries;
  for (const auto& [key, value] : self.model.metadata()) entries[str_of(key)] = str_of(value);
  return entries;
}

nb::object files_of(const PythonModel& self) {
  if (nb::object kept = self.origin.attr("files"); !kept.is_none()) return kept;
  return object_of(unlocked("LoadError", [&] { return self.model.read_files(); }));
}

template <auto member>
nb::object layer_field(const Layer& layer) {
  return object_of(layer.*member);
}

template <auto getter>
nb::object model_field(const PythonModel& self) {
  return object_of((self.model.*getter)());
}

template <auto getter>
auto model_value(const PythonModel& self) {
  return (self.model.*getter)();
}

void bind_model(nb::module_& module) {
  nb::class_<Layer>(module, "Layer", "One of the file's own layers, before any rewrite.")
      .def_prop_ro("name", layer_field<&Layer::name>)
      .def_prop_ro("type", layer_field<&Layer::type>)
      .def_prop_ro("inputs", layer_field<&Layer::inputs>)
      .def_prop_ro("outputs", layer_field<&Layer::outputs>)
      .def_prop_ro("settings", [](const Layer& layer) { return parsed_json(layer.settings); })
      .def_prop_ro("weights", weights_of)
      .def_ro("parameters", &Layer::parameters)
      .def_ro("macs", &Layer::macs)
      .def("__repr__", [](const Layer& layer) {
        return str_of(text("<netlift.Layer ", layer.name, " (", layer.type, ")>"));
      });

  nb::class_<Runner>(module, "Session", "Runs a model, and carries its state from run to run.")
      .def("run", &Runner::run, "Runs from the state that the last run left.")
      .def("reset", &Runner::reset, "Returns to the initial state.");

  nb::class_<PythonModel>(module, "Model", nb::is_weak_referenceable(),
                          "A trained network, from netlift.load. Any number of threads may use it.")
      .def("run", &PythonModel::run, "Runs from fresh state, and returns the outputs by name.")
      .def(
          "session",
          [](const PythonModel& self) {
            return std::make_unique<Runner>(self.model, self.options, false);
          },
          "A new session, to stream a stateful model.")
      .def(
          "inspect", [](const PythonModel& self) { return parsed_json(self.model.json()); },
          "What `netlift inspect --json` prints.")
      .def("read_files", files_of, "Reads the model's files again.")
      .def_prop_ro("paths", model_value<&Model::paths>)
      .def_prop_ro("name", model_field<&Model::name>)
      .def_prop_ro("format", model_field<&Model::format>)
      .def_prop_ro("saved_with", model_field<&Model::saved_with>)
      .def_prop_ro("inputs", model_field<&Model::inputs>)
      .def_prop_ro("outputs", model_field<&Model::outputs>)
      .def_prop_ro("tensors", model_field<&Model::tensors>)
      .def_prop_ro("layers", model_field<&Model::layers>)
      .def_prop_ro("unsupported", model_field<&Model::unsupported>)
      .def_prop_ro("notes", model_field<&Model::notes>)
      .def_prop_ro("metadata", metadata_of)
      .def_prop_ro("parameters", model_value<&Model::parameters>)
      .def_prop_ro("macs", model_value<&Model::macs>)
      .def_prop_ro("has_weights", model_value<&Model::has_weights>)
      .def_prop_ro("is_stateful", model_value<&Model::is_stateful>)
      .def("_rows_are_independent",
           [](const PythonModel& self, const std::vector<std::vector<std::int64_t>>& row_shapes) {
             return unlocked("UnsupportedError",
                             [&] { return rows_are_independent(self.model, row_shapes); });
           })
      .def_ro("_origin", &PythonModel::origin)
      .def("__reduce__",
           [](nb::handle self) {
             return nb::module_::import_("netlift._pickling").attr("reduce")(self);
           })
      .def("__copy__", [](nb::object self) { return self; })
      .def("__deepcopy__", [](nb::object self, nb::handle /*memo*/) { return self; })
      .def("__repr__", [](const PythonModel& self) {
        return str_of(text("<netlift.Model ", self.model.name(), " (", self.model.format(), ")>"));
      });

  for (const char* name : {"Layer", "Session", "Model"}) {
    module.attr(name).attr("__module__") = "netlift";
  }
}

const Feature model_feature("model", bind_model);

}  // namespace

nb::object object_of(const TensorInfo& info) {
  nb::object shape = nb::none();
  if (info.shape) {
    nb::list sizes;
    for (const std::int64_t size : *info.shape) {
      sizes.append(size == free_size ? std::nullopt : std::optional(size));
    }
    shape = nb::tuple(sizes);
  }
  const nb::object type = nb::module_::import_("netlift._tensor_info").attr("TensorInfo");
  return type(str_of(info.name), numpy_dtype(info.dtype), shape);
}

nb::dict PythonModel::run(nb::handle inputs) {
  if (idle.empty()) idle.push_back(std::make_unique<Runner>(model, options, true));
  const auto put_back = [this](Runner* used) { idle.emplace_back(used); };
  const std::unique_ptr<Runner, decltype(put_back)> runner(idle.back().release(), put_back);
  idle.pop_back();
  return runner->run(inputs);
}

}  // namespace netlift::python
