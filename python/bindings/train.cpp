#include "netlift/train.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "base/fail.h"
#include "bindings/arrays.h"
#include "bindings/gil.h"
#include "bindings/model.h"
#include "bindings/precision.h"

// The arguments are the classes of netlift/_dense.py. netlift/_training.py wraps what these return,
// and lets one thread at a time use a trainer.

namespace netlift::python {
namespace {

constexpr const char* training_error = "TrainingError";

template <class Field = double>
Field field_of(nb::handle object, const char* name) {
  Field field{};
  const nb::object value = object.attr(name);
  if (nb::try_cast(value, field)) return field;
  throw nb::type_error(text(name, " cannot be ", nb::repr(value).c_str()).c_str());
}

bool is_a(nb::handle object, const char* class_name) {
  return nb::isinstance(object, nb::module_::import_("netlift._dense").attr(class_name));
}

HeldArray hold_named(std::string_view noun, nb::handle value) {
  try {
    return hold_array(value);
  } catch (const Error& error) {
    raise(training_error, text(noun, " ", error.what()));
  }
}

Initializer initializer_of(nb::handle given) {
  if (is_a(given, "ScaledUniform")) return ScaledUniform{field_of(given, "numerator")};
  if (is_a(given, "Uniform")) return Uniform{field_of(given, "low"), field_of(given, "high")};
  if (is_a(given, "Normal")) return Normal{field_of(given, "mean"), field_of(given, "deviation")};
  const HeldArray held = hold_named("the initializer", given);
  if (held.tensor.rank() == 0) return held.tensor.cast(DType::float64).values<double>()[0];
  return held.tensor.clone();
}

Optimizer optimizer_of(nb::handle given) {
  const auto number = [&](const char* name) { return field_of(given, name); };
  if (is_a(given, "SGD")) {
    return Sgd{number("learning_rate"), number("momentum"), field_of<bool>(given, "nesterov")};
  }
  if (is_a(given, "Adagrad")) {
    return Adagrad{number("learning_rate"), number("initial_accumulator"), number("epsilon")};
  }
  if (!is_a(given, "Adam")) throw nb::type_error("an optimizer is a netlift.Adam, SGD or Adagrad");
  return Adam{number("learning_rate"), number("beta1"), number("beta2"), number("epsilon")};
}

ParameterOptions parameter_of(nb::handle given) {
  ParameterOptions options{.initializer = initializer_of(given.attr("initializer")),
                           .regularizer = {field_of(given, "l1"), field_of(given, "l2")}};
  if (const nb::object own = given.attr("optimizer"); !own.is_none()) {
    options.optimizer = optimizer_of(own);
  }
  if (const nb::object clip = given.attr("clip"); !clip.is_none()) {
    options.clip = {field_of<std::optional<double>>(clip, "minimum"),
                    field_of<std::optional<double>>(clip, "maximum")};
  }
  return options;
}

Dense dense_of(nb::handle given) {
  Dense dense{.outputs = field_of<std::int64_t>(given, "outputs"),
              .activation = field_of<std::string>(given, "activation"),
              .name = field_of<std::string>(given, "name"),
              .axis = field_of<int>(given, "axis"),
              .transposed = field_of<bool>(given, "transposed"),
              .max_elements = field_of<std::optional<std::int64_t>>(given, "max_elements"),
              .has_bias = !given.attr("bias").is_none(),
              .weight = parameter_of(given.attr("weight"))};
  if (dense.has_bias) dense.bias = parameter_of(given.attr("bias"));
  if (const nb::object sampled = given.attr("sampled_softmax"); !sampled.is_none()) {
    using Distribution = SampledSoftmax::Distribution;
    const bool is_uniform = field_of<std::string>(sampled, "distribution") == "uniform";
    dense.sampled_softmax = {field_of<std::int64_t>(sampled, "samples"),
                             is_uniform ? Distribution::uniform : Distribution::log_uniform};
  }
  return dense;
}

// `base` is a model, or the shape of an example.
Trainer new_trainer(nb::handle base, const std::string& tensor, const nb::list& given_layers,
                    const std::string& loss, nb::handle optimizer, bool standardize,
                    std::vector<std::string> labels, std::uint64_t seed, int threads) {
  std::vector<Dense> layers;
  for (const nb::handle layer : given_layers) layers.push_back(dense_of(layer));
  TrainOptions options{{}, optimizer_of(optimizer), standardize, std::move(labels), seed, threads};
  if (!loss.empty())
    options.loss = loss == "cross_entropy" ? Loss::cross_entropy : Loss::squared_error;
  if (nb::isinstance<PythonModel>(base)) {
    const Model& model = nb::cast<const PythonModel&>(base).model;
    return unlocked(training_error, [&] { return Trainer(model, tensor, layers, options); });
  }
  const auto shape = nb::cast<std::vector<std::int64_t>>(base);
  return unlocked(training_error, [&] { return Trainer(shape, layers, options); });
}

nb::object metrics_object(const Metrics& metrics) {
  const nb::object type = nb::module_::import_("netlift._training").attr("Metrics");
  return type(metrics.loss, metrics.accuracy, metrics.rms_error);
}

nb::object epoch_object(const Epoch& epoch) {
  const nb::object type = nb::module_::import_("netlift._training").attr("Epoch");
  return type(metrics_object(epoch.training),
              epoch.validation ? metrics_object(*epoch.validation) : nb::none());
}

nb::list values_objects(const std::vector<DenseValues>& layers) {
  const nb::object type = nb::module_::import_("netlift._dense").attr("DenseValues");
  nb::list list;
  for (const auto& [weight, bias] : layers) {
    list.append(type(array_of(weight), bias ? array_of(bias) : nb::none()));
  }
  return list;
}

nb::object find_features(Trainer& trainer, const nb::dict& given) {
  std::vector<HeldArray> held;
  std::vector<NamedTensor> inputs;
  for (const auto [key, value] : given) {
    const auto name = nb::cast<std::string>(key);
    inputs.push_back(
        {name, held.emplace_back(hold_named(text("input \"", name, "\""), value)).tensor});
  }
  const Tensor found = unlocked("InputError", [&] { return trainer.features(inputs).values; });
  // A new model's features are its inputs, whose memory is the caller's.
  return found.bytes().data() == held[0].tensor.bytes().data() ? held[0].array : array_of(found);
}

template <class Result, Result (Trainer::*action)(const Features&, const Tensor&), auto describe>
auto on_examples(Trainer& trainer, nb::handle features, nb::handle targets) {
  const HeldArray x = hold_named("the array of features", features);
  const HeldArray y = hold_named("the array of targets", targets);
  return describe(
      unlocked(training_error, [&] { return (trainer.*action)(Features{x.tensor}, y.tensor); }));
}

// A fork is not made to wait for this: it needs the GIL now and then, which lets Ctrl-C through.
nb::tuple fit_fields(Trainer& trainer, nb::handle features, nb::handle targets, int epochs,
                     std::int64_t batch_size, double validation_split, bool shuffle,
                     nb::handle progress) {
  const HeldArray x = hold_named("the array of features", features);
  const HeldArray y = hold_named("the array of targets", targets);
  const auto report = [&](const FitProgress& now) {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!progress.is_none()) progress(now.epoch, now.share, epoch_object(now.so_far));
  };
  History history;
  try {
    const nb::gil_scoped_release released;
    history = trainer.fit(Features{x.tensor}, y.tensor,
                          {epochs, batch_size, validation_split, shuffle, report});
  } catch (const Error& error) {
    raise(training_error, error.what());
  }
  nb::list done;
  for (const Epoch& epoch : history.epochs) done.append(epoch_object(epoch));
  return nb::make_tuple(done, history.held_out);
}

PythonModel trained_model(const Trainer& trainer, nb::object origin) {
  const nb::object options = origin.attr("options");
  const Precision precision = precision_from(options.attr("precision"));
  return {unlocked(training_error, [&] { return trainer.model(precision); }),
          {.threads = field_of<int>(options, "threads")},
          std::move(origin)};
}

void bind_train(nb::module_& module) {
  using AllValues = std::vector<DenseValues>;
  nb::class_<Trainer>(module, "Stack")
      .def("inputs",
           [](const Trainer& trainer) {
             nb::list names;
             for (const TensorInfo& input : trainer.frozen().inputs())
               names.append(str_of(input.name));
             return names;
           })
      .def("tensor",
           [](const Trainer& trainer) { return object_of(trainer.frozen().outputs()[0]); })
      .def("features", find_features)
      .def("fit", fit_fields, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg().none())
      .def("step", on_examples<Metrics, &Trainer::step, metrics_object>)
      .def("evaluate", on_examples<Metrics, &Trainer::evaluate, metrics_object>)
      .def("gradients", on_examples<AllValues, &Trainer::gradients, values_objects>)
      .def("weights", [](const Trainer& trainer) { return values_objects(trainer.weights()); })
      .def("model", trained_model);
  module.def("new_stack", new_trainer);
}

const Feature train_feature("train", bind_train);

}  // namespace
}  // namespace netlift::python
