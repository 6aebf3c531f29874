#include "bindings/model.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "bindings/arrays.h"
#include "bindings/objects.h"
#include "model/loaded_model.h"
#include "model/rows.h"
#include "passes/missing.h"

namespace netlift::python {
namespace {

// `origin` is an Origin of netlift/_loading.py.
template <class Load>
PythonModel load_with(const nb::object& origin, const Load& load) {
  const nb::object given = origin.attr("options");
  LoadOptions options = load_options_from(given);
  const auto limits = nb::cast<std::map<std::string, std::int64_t>>(given.attr("limits"));
  const Model model = without_gil("LoadError", [&] {
    for (const auto& [name, value] : limits) options.limits.set(name, value);
    return load(options);
  });
  return {model,
          {nb::cast<int>(given.attr("threads")), nb::cast<bool>(given.attr("reference"))},
          origin};
}

PythonModel from_path(const std::filesystem::path& path, const std::filesystem::path& weights,
                      const nb::object& origin) {
  return load_with(origin, [&](LoadOptions& options) {
    options.weights = weights;
    return Model::load(path, options);
  });
}

// The files are `bytes`, which no other thread can change while the GIL is released.
PythonModel from_files(const nb::object& origin) {
  const ModelFiles files = files_from(origin.attr("files"));
  return load_with(origin,
                   [&](const LoadOptions& options) { return Model::from_files(files, options); });
}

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

// An index past the last input has no name. The session then refuses the number of inputs.
BorrowedArray borrow_input_at(const Model& model, std::size_t index, nb::handle value) {
  const bool exists = index < model.inputs().size();
  return borrow_input(model, exists ? model.inputs()[index].name : std::string_view(), value);
}

bool is_mapping(nb::handle value) {
  return nb::isinstance<nb::dict>(value) ||
         (array_rank(value) < 0 && nb::isinstance(value, imported("collections.abc", "Mapping")));
}

nb::object parsed_json(std::string_view json) { return imported("json", "loads")(to_python(json)); }

nb::dict weights_of(const Layer& layer) {
  nb::dict arrays;
  for (const Weight& weight : layer.weights) {
    require(weight.has_values(), ErrorKind::unsupported, "the layer \"", layer.name,
            "\" has no weights; name their file with ", option("weights"));
    add_uniquely(arrays, weight.name(), to_numpy(weight.values()));
  }
  return arrays;
}

nb::dict metadata_of(const PythonModel& self) {
  nb::dict entries;
  for (const auto& [key, value] : self.model.metadata()) entries[to_python(key)] = to_python(value);
  return entries;
}

// A model that was loaded from memory has no disk to read from, so its origin keeps the files.
nb::object read_files(const PythonModel& self) {
  if (nb::object kept = self.origin.attr("files"); !kept.is_none()) return kept;
  return to_python(without_gil("LoadError", [&] { return self.model.read_files(); }));
}

template <auto member>
nb::object layer_field(const Layer& layer) {
  return to_python(layer.*member);
}

template <auto getter>
nb::object model_field(const PythonModel& self) {
  return to_python((self.model.*getter)());
}

template <auto getter>
auto model_value(const PythonModel& self) {
  return (self.model.*getter)();
}

std::unique_ptr<PythonSession> new_session(PythonModel& self,
                                           const std::optional<Feedback>& feedback) {
  if (!feedback) return std::make_unique<PythonSession>(self.model, self.options, false);
  if (!self.last_with_feedback || self.last_with_feedback->first != *feedback) {
    const Model stateful =
        without_gil("InputError", [&] { return self.model.with_feedback(*feedback); });
    self.last_with_feedback.emplace(*feedback, stateful);
  }
  // Another thread may replace the kept model while the session is made.
  const Model model = self.last_with_feedback->second;
  return std::make_unique<PythonSession>(model, self.options, false);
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
        return to_python(text("<netlift.Layer ", layer.name, " (", layer.type, ")>"));
      });

  nb::class_<PythonSession>(module, "Session",
                            "Runs a model, and carries its state from run to run.")
      .def("run", &PythonSession::run, "Runs from the state that the last run left.")
      .def("reseed", &PythonSession::reseed, "Starts the random numbers again, from this seed.")
      .def("reset", &PythonSession::reset, "Returns to the initial state.");

  nb::class_<PythonModel>(module, "Model", nb::is_weak_referenceable(),
                          "A trained network, from netlift.load. Any number of threads may use it.")
      .def(
          "run",
          [](PythonModel& self, nb::handle inputs) {
            return self.with_session([&](PythonSession& session) { return session.run(inputs); });
          },
          "Runs from fresh state, and returns the outputs by name.")
      .def("session", new_session, nb::kw_only(), nb::arg("feedback") = nb::none(),
           "A new session, which carries state from run to run. `feedback` maps inputs to the "
           "outputs that feed them.")
      .def(
          "release_memory", [](PythonModel& self) { self.sessions.drop_idle(); },
          "Frees the working memory and the threads that `run` and `predict` keep between calls.")
      .def(
          "inspect", [](const PythonModel& self) { return parsed_json(self.model.json()); },
          "What `netlift inspect --json` prints.")
      .def("read_files", read_files, "The model's files as they were loaded.")
      .def_prop_ro("paths", model_value<&Model::paths>)
      .def_prop_ro("name", model_field<&Model::name>)
      .def_prop_ro("format", model_field<&Model::format>)
      .def_prop_ro("saved_with", model_field<&Model::saved_with>)
      .def_prop_ro("inputs", model_field<&Model::inputs>)
      .def_prop_ro("outputs", model_field<&Model::outputs>)
      .def_prop_ro("tensors", model_field<&Model::tensors>)
      .def_prop_ro("layers", model_value<&Model::layers>)
      .def_prop_ro("unsupported", model_field<&Model::unsupported>)
      .def_prop_ro("notes", model_field<&Model::notes>)
      .def_prop_ro("metadata", metadata_of)
      .def_prop_ro("parameters", model_value<&Model::parameters>)
      .def_prop_ro("macs", model_value<&Model::macs>)
      .def_prop_ro("has_weights", model_value<&Model::has_weights>)
      .def_prop_ro("is_stateful", model_value<&Model::is_stateful>)
      .def_ro("_origin", &PythonModel::origin)
      .def("__reduce__",
           [](nb::handle self) { return imported("netlift._pickling", "reduce")(self); })
      .def("__copy__", [](nb::object self) { return self; })
      .def("__deepcopy__", [](nb::object self, nb::handle /*memo*/) { return self; })
      .def("__repr__", [](const PythonModel& self) {
        return to_python(
            text("<netlift.Model ", self.model.name(), " (", self.model.format(), ")>"));
      });

  for (const char* name : {"Layer", "Session", "Model"}) {
    module.attr(name).attr("__module__") = "netlift";
  }
  module.def("from_path", from_path);
  module.def("from_files", from_files);
  module.def("handles_missing", inputs_handle_missing);
  module.def("rows_are_independent", can_batch_rows);
}

const Submodule model_submodule("model", bind_model);

}  // namespace

bool is_list_of_inputs(const Model& model, nb::handle value) {
  if (!nb::isinstance<nb::list>(value) && !nb::isinstance<nb::tuple>(value)) return false;
  if (model.inputs().size() != 1) return true;
  const auto& shape = model.inputs()[0].shape;
  return nb::len(value) == 1 && shape && array_rank(nb::object(value[0])) == std::ssize(*shape);
}

PythonSession::PythonSession(const Model& model, const SessionOptions& options,
                             bool resets_each_run)
    : session_(without_gil("Error", [&] { return Session(model, options); })),
      resets_each_run_(resets_each_run && model.is_stateful()) {
  for (const TensorInfo& output : model.outputs()) output_names_.push_back(to_python(output.name));
}

template <class Inputs>
nb::dict PythonSession::compute(const Inputs& inputs) {
  const Results results = call([&](Session& session) { return session.run(inputs); });
  nb::dict outputs;
  auto name = output_names_.begin();
  for (const NamedTensor& output : results) outputs[*name++] = to_numpy(output.tensor);
  return outputs;
}

nb::dict PythonSession::run(nb::handle inputs) {
  return raising("InputError", [&] {
    if (is_list_of_inputs(model_, inputs)) return run_in_order(inputs);
    if (is_mapping(inputs)) return compute(BorrowedInputs(model_, inputs).tensors);
    return compute(borrow_input_at(model_, 0, inputs).tensor);
  });
}

nb::dict PythonSession::run_in_order(nb::handle inputs) {
  // Another thread may change the caller's list during the run, so each array is referenced here.
  std::vector<nb::object> arrays;
  std::vector<Tensor> tensors;
  for (const nb::handle value : inputs) {
    auto [array, tensor] = borrow_input_at(model_, tensors.size(), value);
    arrays.push_back(std::move(array));
    tensors.push_back(std::move(tensor));
  }
  return compute(tensors);
}

void PythonSession::reseed(std::uint64_t seed) {
  raising("Error", [&] { call([seed](Session& session) { session.reseed(seed); }); });
}

void PythonSession::reset() {
  raising("Error", [&] { call([](Session& session) { session.reset(); }); });
}

std::unique_ptr<PythonSession> SessionPool::take(const Model& model,
                                                 const SessionOptions& options) {
  if (idle_.empty()) return std::make_unique<PythonSession>(model, options, true);
  std::unique_ptr<PythonSession> session = std::move(idle_.back().session);
  idle_.pop_back();
  return session;
}

void SessionPool::put_back(std::unique_ptr<PythonSession> session) {
  // Making a session again costs little next to this many calls that did not need it.
  constexpr std::uint64_t most_idle_calls = 256;
  idle_.push_back({std::move(session), ++calls_});
  if (calls_ - idle_.front().since_call > most_idle_calls) idle_.erase(idle_.begin());
}

}  // namespace netlift::python
