#include "netlift/train.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/arrays.h"
#include "bindings/gil.h"
#include "bindings/model.h"
#include "bindings/objects.h"

// The arguments are the classes of netlift/_dense.py. netlift/_training.py wraps the results, and
// holds a lock so that one thread at a time uses a trainer.

namespace netlift::python {
namespace {

constexpr const char* training_error = "TrainingError";

bool is_instance(nb::handle object, const char* class_name) {
  return nb::isinstance(object, imported("netlift", class_name));
}

BorrowedArray borrow_for_training(std::string_view subject, nb::handle value) {
  return raising(training_error, [&] { return borrow_array(value, subject); });
}

Initializer initializer_of(nb::handle given) {
  if (is_instance(given, "ScaledUniform")) return ScaledUniform{field_of(given, "numerator")};
  if (is_instance(given, "Uniform"))
    return Uniform{field_of(given, "low"), field_of(given, "high")};
  if (is_instance(given, "Normal"))
    return Normal{field_of(given, "mean"), field_of(given, "deviation")};
  const BorrowedArray values = borrow_for_training("the initializer", given);
  if (values.tensor.rank() == 0) return values.tensor.cast(DType::float64).values<double>()[0];
  return values.tensor.clone();
}

Optimizer optimizer_of(nb::handle given) {
  const auto number = [&](const char* name) { return field_of(given, name); };
  if (is_instance(given, "SGD")) {
    return Sgd{number("learning_rate"), number("momentum"), field_of<bool>(given, "nesterov")};
  }
  if (is_instance(given, "Adagrad")) {
    return Adagrad{number("learning_rate"), number("initial_accumulator"), number("epsilon")};
  }
  if (!is_instance(given, "Adam"))
    throw nb::type_error("an optimizer is a netlift.Adam, SGD or Adagrad");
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
    return without_gil(training_error, [&] { return Trainer(model, tensor, layers, options); });
  }
  const auto shape = nb::cast<std::vector<std::int64_t>>(base);
  return without_gil(training_error, [&] { return Trainer(shape, layers, options); });
}

nb::object metrics_object(const Metrics& metrics) {
  return imported("netlift", "Metrics")(metrics.loss, metrics.accuracy, metrics.rms_error);
}

nb::object epoch_object(const Epoch& epoch) {
  return imported("netlift", "Epoch")(
      metrics_object(epoch.training),
      epoch.validation ? metrics_object(*epoch.validation) : nb::none());
}

nb::list values_objects(const std::vector<DenseValues>& layers) {
  nb::list list;
  for (const auto& [weight, bias] : layers) {
    list.append(imported("netlift", "DenseValues")(to_numpy(weight), to_numpy(bias)));
  }
  return list;
}

nb::object compute_features(Trainer& trainer, const nb::dict& given) {
  const auto inputs =
      raising(training_error, [&] { return BorrowedInputs(trainer.frozen(), given); });
  const Tensor features =
      without_gil("InputError", [&] { return trainer.features(inputs.tensors).values; });
  // With no frozen layers the features are the input itself, whose memory only its array keeps
  // alive.
  const bool is_input = features.bytes().data() == inputs.tensors[0].tensor.bytes().data();
  return is_input ? inputs.arrays[0] : to_numpy(features);
}

// Binds a method of Trainer that takes features and targets. `describe` converts its result.
template <class Result, Result (Trainer::*action)(const Features&, const Tensor&), auto describe>
auto on_examples(Trainer& trainer, nb::handle features, nb::handle targets) {
  const BorrowedArray x = borrow_for_training("the array of features", features);
  const BorrowedArray y = borrow_for_training("the array of targets", targets);
  return describe(
      without_gil(training_error, [&] { return (trainer.*action)(Features{x.tensor}, y.tensor); }));
}

nb::tuple fit_fields(Trainer& trainer, nb::handle features, nb::handle targets, int epochs,
                     std::int64_t batch_size, double validation_split, bool shuffle,
                     nb::handle progress) {
  const BorrowedArray x = borrow_for_training("the array of features", features);
  const BorrowedArray y = borrow_for_training("the array of targets", targets);
  const auto report = [&](const FitProgress& now) {
    const GilReacquired gil;
    if (!progress.is_none()) progress(now.epoch, now.share, epoch_object(now.so_far));
  };
  const History history = without_gil(training_error, [&] {
    return trainer.fit(Features{x.tensor}, y.tensor,
                       {epochs, batch_size, validation_split, shuffle, report});
  });
  nb::list done;
  for (const Epoch& epoch : history.epochs) done.append(epoch_object(epoch));
  return nb::make_tuple(done, history.held_out);
}

PythonModel trained_model(const Trainer& trainer, nb::object origin) {
  const nb::object options = origin.attr("options");
  const Precision precision = precision_from(options.attr("precision"));
  return {without_gil(training_error, [&] { return trainer.model(precision); }),
          {.threads = field_of<int>(options, "threads")},
          std::move(origin)};
}

void bind_train(nb::module_& module) {
  using AllValues = std::vector<DenseValues>;
  nb::class_<Trainer>(module, "Trainer")
      .def("inputs", [](const Trainer& trainer) { return to_python(trainer.frozen().inputs()); })
      .def("tensor",
           [](const Trainer& trainer) { return to_python(trainer.frozen().outputs()[0]); })
      .def("features", compute_features)
      .def("fit", fit_fields, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg().none())
      .def("step", on_examples<Metrics, &Trainer::step, metrics_object>)
      .def("evaluate", on_examples<Metrics, &Trainer::evaluate, metrics_object>)
      .def("gradients", on_examples<AllValues, &Trainer::gradients, values_objects>)
      .def("weights", [](const Trainer& trainer) { return values_objects(trainer.weights()); })
      .def("model", trained_model);
  module.def("new_trainer", new_trainer);
}

const Submodule train_submodule("train", bind_train);

}  // namespace
}  // namespace netlift::python
