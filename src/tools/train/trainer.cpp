#include "netlift/train.h"

#include "graph/trained_metadata.h"
#include "model/description.h"
#include "model/loaded_model.h"
#include "netlift/session.h"
#include "netlift/version.h"
#include "tools/train/backbone.h"
#include "tools/train/fit.h"
#include "tools/train/head.h"

namespace netlift {
namespace {

Model frozen_part(const Model& base, const std::string& tensor) {
  return with_context(base.name(), [&] {
    const LoadedModel& loaded = ModelAccess::loaded(base);
    const std::string name = tensor.empty() ? train::feature_tensor_name(loaded.network) : tensor;
    return ModelAccess::model_of(base.name(), train::cut_at(loaded.network, name),
                                 loaded.precision());
  });
}

// The features' shape with a free batch, even if the frozen part takes one example at a time.
train::Sizes shape_of_features(const Model& frozen) {
  const auto& [name, dtype, shape] = frozen.outputs()[0];
  const std::string subject = text(frozen.name(), ": tensor \"", name, "\"");
  require(shape.has_value(), subject, " has no known rank; fix the model's input shape");
  require(shape->size() >= 2 && std::abs(shape->front()) == 1, subject, " is ", *shape,
          ", but dense layers need a batch that is free (-1) or 1, and at least one more axis");
  require(dtype != DType::complex64, subject, " is complex");
  train::Sizes sizes = *shape;
  sizes[0] = free_size;
  return sizes;
}

std::vector<Dense> with_names(std::vector<Dense> layers, const Model& frozen) {
  train::name_layers(layers, ModelAccess::loaded(frozen).network);
  return layers;
}

// A view of one example, with a batch axis of 1.
Tensor example_of(Tensor all, std::int64_t index) {
  std::vector<std::int64_t> shape = all.shape();
  const std::size_t bytes = all.bytes().size() / std::exchange(shape[0], 1);
  return Tensor::view(all.dtype(), std::move(shape), all.bytes().data() + index * bytes);
}

std::int64_t count_examples(std::span<const NamedTensor> inputs) {
  require(!inputs.empty(), "there are no inputs");
  for (const auto& [name, tensor] : inputs) {
    require(tensor && tensor.rank() > 0 && tensor.shape()[0] > 0, "input \"", name,
            "\" has no examples along its first axis");
    require(tensor.shape()[0] == inputs[0].tensor.shape()[0], "input \"", name, "\" has ",
            tensor.shape()[0], " examples but \"", inputs[0].name, "\" has ",
            inputs[0].tensor.shape()[0]);
  }
  return inputs[0].tensor.shape()[0];
}

// Runs one example at a time, since some models mix the rows of a batch.
Tensor run_on_each(Session& session, std::span<const NamedTensor> inputs) {
  const std::int64_t count = count_examples(inputs);
  std::vector<NamedTensor> one(inputs.begin(), inputs.end());
  Tensor all;
  for (std::int64_t index = 0; index < count; ++index) {
    for (std::size_t input = 0; input < one.size(); ++input) {
      one[input].tensor = example_of(inputs[input].tensor, index);
    }
    const Tensor found = session.run(one)[0];
    if (!all) {
      std::vector<std::int64_t> shape = found.shape();
      shape[0] = count;
      all = Tensor::uninitialized(found.dtype(), shape);
    }
    Tensor place = example_of(all, index);
    require(found.shape() == place.shape(), session.model().name(), ": example ", index, " gives ",
            found.shape(), " where ", place.shape(), " was expected");
    std::ranges::copy(found.bytes(), place.bytes().begin());
  }
  return all;
}

}  // namespace

struct Trainer::Parts {
  Parts(const Model& frozen, bool has_base, std::vector<Dense> layers, const TrainOptions& options)
      : frozen(frozen),
        labels(options.labels),
        mlp(shape_of_features(frozen), with_names(std::move(layers), frozen), options, has_base) {
    if (has_base) session.emplace(frozen, SessionOptions{.threads = options.threads});
  }

  Model frozen;
  std::vector<std::string> labels;
  train::Mlp mlp;
  // Absent for a model that is trained from scratch, whose inputs are its features.
  std::optional<Session> session;
};

Trainer::Trainer(const std::vector<std::int64_t>& shape, std::vector<Dense> layers,
                 const TrainOptions& options)
    : parts_(std::make_unique<Parts>(ModelAccess::model_of("model", train::identity_network(shape)),
                                     false, std::move(layers), options)) {}

Trainer::Trainer(const Model& base, const std::string& tensor, std::vector<Dense> layers,
                 const TrainOptions& options)
    : parts_(std::make_unique<Parts>(frozen_part(base, tensor), true, std::move(layers), options)) {
}

Trainer::Trainer(Trainer&&) noexcept = default;
Trainer& Trainer::operator=(Trainer&&) noexcept = default;
Trainer::~Trainer() = default;

const Model& Trainer::frozen() const { return parts_->frozen; }

Features Trainer::features(const Tensor& inputs) {
  const std::vector<TensorInfo>& wanted = frozen().inputs();
  require(wanted.size() == 1, frozen().name(), " has ", wanted.size(),
          " inputs, so give them by name");
  return features(std::array{NamedTensor{wanted[0].name, inputs}});
}

Features Trainer::features(std::span<const NamedTensor> inputs) {
  if (parts_->session) return {run_on_each(*parts_->session, inputs)};
  const std::string& name = frozen().inputs()[0].name;
  require(inputs.size() == 1 && inputs[0].name == name, "a new model's one input is \"", name,
          "\"");
  return {inputs[0].tensor};
}

History Trainer::fit(const Features& features, const Tensor& targets, const FitOptions& options) {
  return train::fit(parts_->mlp, parts_->mlp.make_examples(features.values, targets), options);
}

Metrics Trainer::step(const Features& features, const Tensor& targets) {
  return train::step_on_all(parts_->mlp, parts_->mlp.make_examples(features.values, targets));
}

Metrics Trainer::evaluate(const Features& features, const Tensor& targets) {
  return train::evaluate_all(parts_->mlp, parts_->mlp.make_examples(features.values, targets));
}

std::vector<DenseValues> Trainer::gradients(const Features& features, const Tensor& targets) {
  return train::gradients_on_all(parts_->mlp, parts_->mlp.make_examples(features.values, targets));
}

std::vector<DenseValues> Trainer::weights() const {
  std::vector<DenseValues> weights;
  for (const train::DenseLayer& layer : parts_->mlp.layers()) weights.push_back(layer.values());
  return weights;
}

Model Trainer::model(Precision precision) const {
  const LoadedModel& base = ModelAccess::loaded(frozen());
  Network network = train::attach_head(base.network, parts_->mlp);
  network.saved_with = text("netlift ", version());
  // The model has its base's input, so it keeps the metadata that says how to feed that.
  for (const auto& [key, value] : base.network.metadata) {
    if (describes_inputs(key)) network.metadata[key] = value;
  }
  network.metadata.emplace(training_format_key, training_format);
  if (!parts_->labels.empty()) network.metadata[labels_key] = json_list(parts_->labels);
  if (parts_->mlp.objective() == train::Objective::sigmoid &&
      parts_->mlp.layers().back().dense().outputs > 1) {
    network.metadata[multi_label_key] = "true";
  }
  return ModelAccess::model_of(base.name, std::move(network),
                               precision == Precision::as_saved ? base.precision() : precision);
}

}  // namespace netlift
