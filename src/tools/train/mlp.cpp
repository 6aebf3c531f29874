#include "tools/train/mlp.h"

#include <cmath>

#include "backends/cpu/kernels/denormals.h"
#include "base/error_context.h"
#include "netlift/options.h"

namespace netlift::train {
namespace {

std::int64_t size_in(const Tensor& tensor, Batch batch) {
  return tensor.size() / tensor.shape()[0] * std::ssize(batch);
}

template <class Element>
void gather(const Tensor& tensor, Batch batch, Element* to) {
  const std::int64_t size = tensor.size() / tensor.shape()[0];
  const Element* const from = tensor.values<Element>().data();
  for (const std::int64_t example : batch) to = std::copy_n(from + example * size, size, to);
}

const float* gather_scaled(const Tensor& tensor, Batch batch, const Standardization& scaling,
                           Buffer& to) {
  const std::int64_t size = size_in(tensor, batch);
  gather(tensor, batch, to.reserve(size));
  scaling.apply(to.data(), size);
  return to.data();
}

std::string subject_of(const Dense& dense) { return text("layer \"", dense.name, "\""); }

// Runs before any weights are allocated, so that a mistake in a later layer is refused at once.
void check_sizes(Sizes shape, const std::vector<Dense>& layers) {
  require(!layers.empty(), "there are no layers to train");
  for (const Dense& dense : layers) {
    shape =
        with_context(subject_of(dense), [&] { return DenseSpec(dense, shape).output_of(shape); });
  }
}

}  // namespace

Mlp::Mlp(Sizes input, std::vector<Dense> layers, const TrainOptions& options, bool shares_deviation)
    : input_(std::move(input)),
      shares_deviation_(shares_deviation),
      needs_standardization_(options.standardize),
      workspace_(options.threads),
      shuffler_(options.seed),
      split_seed_(shuffler_.seed()),
      gradients_(layers.size()) {
  check_sizes(input_, layers);
  Random seeds(shuffler_.seed());
  Sizes shape = input_;
  layers_.reserve(layers.size());
  for (Dense& dense : layers) {
    with_context(subject_of(dense), [&] {
      require(!dense.sampled_softmax || &dense == &layers.back(),
              "only the last layer can have a sampled softmax");
      layers_.emplace_back(std::move(dense), shape, options.optimizer, seeds, workspace_);
      shape = layers_.back().spec().output_of(shape);
    });
  }
  const Dense& last = layers_.back().dense();
  with_context(subject_of(last), [&] {
    check_loss(options);
    if (last.sampled_softmax) sampler_.emplace(*last.sampled_softmax, last.outputs, seeds.seed());
  });
}

void Mlp::check_loss(const TrainOptions& options) {
  const Dense& last = layers_.back().dense();
  if (options.loss != Loss::squared_error) {
    if (last.activation == "softmax") objective_ = Objective::softmax;
    if (last.activation == "sigmoid") objective_ = Objective::sigmoid;
  }
  require(options.loss != Loss::cross_entropy || objective_ != Objective::squared_error,
          "cross-entropy needs it to end in softmax or sigmoid, not ", last.activation);
  require(last.activation != "softmax" || last.outputs > 1,
          "a softmax over one output is always 1; use a sigmoid");
  require(!last.sampled_softmax || objective_ == Objective::softmax,
          "a sampled softmax needs the softmax activation and the cross-entropy loss");
  const std::int64_t labels = std::ssize(options.labels);
  const bool is_binary = last.activation == "sigmoid" && last.outputs == 1;
  require(labels == 0 || labels == (is_binary ? 2 : last.outputs), "it tells ",
          is_binary ? 2 : last.outputs, " classes apart, but there are ", labels, " labels");
}

Examples Mlp::make_examples(const Tensor& features, const Tensor& targets) const {
  require(bool(features), "the features are no tensor");
  Sizes shape = features.shape();
  require(std::ranges::equal(shape, input_,
                             [](auto size, auto own) { return own == free_size || own == size; }),
          "the features are ", shape, " but the first layer takes ", input_, " (-1 is free)");
  for (const DenseLayer& layer : layers_) shape = layer.spec().output_of(shape);
  Examples examples(features, targets, shape, objective_);
  require(!sampler_ || examples.has_classes(),
          "a sampled softmax takes class numbers as its targets, not distributions");
  return examples;
}

void Mlp::fit_standardization(const Examples& examples, Batch training) {
  if (!std::exchange(needs_standardization_, false)) return;
  feature_standardization_ = Standardization::of(examples.features, training,
                                                 layers_.front().spec().inputs, shares_deviation_);
  const Dense& last = layers_.back().dense();
  if (last.activation == "linear") {
    target_standardization_ = Standardization::of(examples.targets, training, last.outputs, false);
  }
}

Score Mlp::score_outputs(const Examples& examples, Batch batch, const Matrix& input,
                         const Sample* sample) {
  kernels::ThreadPool& pool = workspace_.pool;
  if (examples.has_classes()) {
    classes_.resize(size_in(examples.targets, batch));
    gather(examples.targets, batch, classes_.data());
  }
  candidates_.reset();
  if (sample != nullptr && sampler_) candidates_.emplace(*sampler_, *sample, classes_);

  // Cross-entropy is computed from the logits, since the activation would round small probabilities
  // to 0.
  Matrix outputs =
      layers_.back().forward(input.data, input.size(), objective_ == Objective::squared_error,
                             candidates_ ? candidates_->classes() : Batch());
  float* const gradient = gradients_.back().reserve(outputs.size());
  if (candidates_) {
    candidates_->correct(outputs, corrected_logits_.reserve(outputs.size()));
    outputs.data = corrected_logits_.data();
    return softmax_loss(outputs, candidates_->true_columns(), gradient, pool);
  }
  if (examples.has_classes()) return softmax_loss(outputs, classes_, gradient, pool);
  const float* const targets =
      gather_scaled(examples.targets, batch, target_standardization_, targets_);
  if (objective_ == Objective::softmax) return softmax_loss(outputs, targets, gradient, pool);
  if (objective_ == Objective::sigmoid) return sigmoid_loss(outputs, targets, gradient, pool);
  return squared_error(outputs, targets, target_standardization_.deviations, gradient, pool);
}

Score Mlp::forward(const Examples& examples, Batch batch, const Sample* sample) {
  Matrix values{gather_scaled(examples.features, batch, feature_standardization_, features_), 1,
                size_in(examples.features, batch)};
  for (std::size_t index = 0; index + 1 < layers_.size(); ++index) {
    values = layers_[index].forward(values.data, values.size(), true);
    gradients_[index].reserve(values.size());
  }
  Score score = score_outputs(examples, batch, values, sample);
  for (DenseLayer& layer : layers_) score.loss += layer.penalty();
  return score;
}

Score Mlp::evaluate(const Examples& examples, Batch batch) {
  const kernels::FlushDenormals flush;
  return forward(examples, batch, nullptr);
}

Score Mlp::compute_gradients(const Examples& examples, Batch batch, const Sample* sample) {
  const kernels::FlushDenormals flush;
  const Score score = forward(examples, batch, sample);
  for (std::size_t index = layers_.size(); index-- > 0;) {
    layers_[index].backward(gradients_[index].data(),
                            index > 0 ? gradients_[index - 1].data() : nullptr);
  }
  return score;
}

void Mlp::update() {
  const kernels::FlushDenormals flush;
  ++steps_;
  for (DenseLayer& layer : layers_) layer.update(steps_);
}

Score Mlp::step(const Examples& examples, Batch batch) {
  const Sample sample = sampler_ ? sampler_->draw() : Sample();
  const Score score = compute_gradients(examples, batch, &sample);
  if (std::isfinite(score.loss)) update();
  return score;
}

Metrics Mlp::metrics_of(const Score& score, bool is_training_step) const {
  if (objective_ == Objective::squared_error) {
    return {.loss = score.loss, .rms_error = std::sqrt(score.metric)};
  }
  if (sampler_ && is_training_step) return {.loss = score.loss};
  return {.loss = score.loss, .accuracy = score.metric};
}

}  // namespace netlift::train
