#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>

#include "base/budget.h"
#include "base/error_context.h"
#include "base/text/suggestion.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/loading.h"
#include "cli/terminal.h"
#include "io/arrays/stack.h"
#include "io/common/input_file.h"
#include "io/json/reader.h"
#include "model/derived_model.h"
#include "netlift/convert.h"
#include "netlift/train.h"
#include "pipeline/dataset/dataset.h"
#include "pipeline/dataset/input_normalization.h"
#include "pipeline/predict/preprocessing.h"
#include "pipeline/predict/sources.h"
#include "tensor/extents.h"

namespace netlift::cli {
namespace {

std::string quality_text(const Metrics& metrics) {
  if (metrics.accuracy) return fmt::format("{:.2f}%", 100 * *metrics.accuracy);
  return metrics.rms_error ? fmt::format("{:.4g}", *metrics.rms_error) : "";
}

std::string quality_name(const Metrics& metrics) {
  return metrics.rms_error ? "RMS error" : "accuracy";
}

Json metrics_json(const std::optional<Metrics>& metrics) {
  if (!metrics) return {};
  return Json::object({{"loss", metrics->loss},
                       {"accuracy", metrics->accuracy},
                       {"rms_error", metrics->rms_error}});
}

void print_epochs(const std::vector<Epoch>& epochs) {
  constexpr std::int64_t max_lines = 10;
  const std::string quality = quality_name(epochs[0].training);
  const bool validates = epochs[0].validation.has_value();
  TextTable table{{"epoch", TextTable::right},
                  {"loss", TextTable::right},
                  {quality, TextTable::right},
                  {validates ? "held-out loss" : "", TextTable::right},
                  {validates ? "held-out " + quality : "", TextTable::right}};
  const std::int64_t count = std::ssize(epochs);
  for (std::int64_t number = 1; number <= count; ++number) {
    if (number != 1 && number != count && number % ceil_div(count, max_lines) != 0) continue;
    const auto& [training, validation] = epochs[number - 1];
    table.add({text(number), fmt::format("{:.4g}", training.loss), quality_text(training),
               validation ? fmt::format("{:.4g}", validation->loss) : "",
               validation ? quality_text(*validation) : ""});
  }
  table.print();
}

// The text beside the progress bar, such as "epoch 3, loss 0.41, accuracy 87.50%".
std::string progress_text(const FitProgress& progress) {
  const Metrics& metrics = progress.so_far.training;
  const std::string quality = quality_text(metrics);
  return fmt::format("epoch {}, loss {:.3g}{}", progress.epoch, metrics.loss,
                     quality.empty() ? "" : text(", ", quality_name(metrics), " ", quality));
}

bool names_a_model(const Request& request) {
  return !request.model.empty() || !request.database.place.empty();
}

void check_fit_request(const Request& request, const FitRequest& asked) {
  require(!asked.activation || !asked.hidden.empty(), "--activation is for --hidden layers");
  require(!asked.momentum || asked.optimizer == "sgd", "--momentum is for --optimizer sgd");
  require(request.load.outputs.size() <= 1,
          "the new layers go on one tensor, so give one --output");
  require(asked.validation >= 0 && asked.validation < 1,
          "--validation is a share from 0 to below 1, such as 0.2, not ", asked.validation);
  require(names_a_model(request) || !changes_model(request.load),
          "--output, --shape, --weights and the other options that load a model need a MODEL");
  require_not_read(asked.save, request, asked.dataset.data);
  for (const std::string& target : asked.dataset.targets)
    require_not_read(asked.save, request, target);
  require_free_for_onnx(asked.save);
  // Find out before the training, not after it, if the file cannot be written.
  check_destination(asked.save);
}

Optimizer optimizer_for(const FitRequest& asked, bool has_base) {
  // A table has far fewer columns than a base model has features, so larger steps are stable.
  Optimizer optimizer = Adam{has_base ? 0.001 : 0.003};
  if (asked.optimizer == "sgd") optimizer = Sgd{.momentum = asked.momentum.value_or(0.9)};
  // Keras's rate of 0.001 leaves Adagrad, whose steps only shrink, almost where it began.
  if (asked.optimizer == "adagrad") optimizer = Adagrad{0.05};
  if (asked.learning_rate) {
    std::visit([&](auto& any) { any.learning_rate = *asked.learning_rate; }, optimizer);
  }
  return optimizer;
}

// Names are stored in the model as JSON, which cannot hold bytes that are not UTF-8.
void require_utf8(const std::vector<std::string>& names, const std::string& source) {
  for (const std::string& name : names) {
    require(io::is_utf8(name), source, ": the name \"", name, "\" is not UTF-8",
            std::filesystem::is_directory(source) ? "" : io::encoding_advice());
  }
}

pipeline::BaseInput input_of_base(const std::optional<Model>& base) {
  if (!base) return {};
  return {base->inputs().size() == 1 ? base->inputs()[0].dtype : DType::float64,
          pipeline::stored_columns(*base)};
}

std::vector<Dense> layers_for(const FitRequest& asked, const pipeline::Targets& targets) {
  std::vector<Dense> layers;
  for (const int size : asked.hidden) layers.push_back({size, asked.activation.value_or("relu")});
  layers.push_back({targets.outputs, targets.activation});
  if (asked.samples) layers.back().sampled_softmax = {*asked.samples};
  for (Dense& layer : layers) layer.weight.regularizer = asked.regularizer;
  return layers;
}

// A small set has so few batches that 20 epochs would end long before the loss settles.
int epochs_for(const FitRequest& asked, std::int64_t examples) {
  constexpr std::int64_t min_steps = 2000;
  const std::int64_t enough = ceil_div(min_steps, ceil_div(examples, asked.batch));
  return asked.epochs.value_or(std::max<std::int64_t>(enough, FitOptions().epochs));
}

// Reshapes a table's flat rows for an input whose examples have several axes, such as 28 x 28.
Tensor shaped_for(const TensorInfo& input, const Tensor& examples) {
  if (!input.shape || input.shape->empty() || examples.rank() != 2) return examples;
  std::vector<std::int64_t> shape = *input.shape;
  shape[0] = examples.shape()[0];
  const bool fits = std::ranges::count(shape, free_size) == 0 && product(shape) == examples.size();
  return fits ? examples.reshaped(shape) : examples;
}

Tensor first_example(Tensor all) {
  std::vector<std::int64_t> shape = all.shape();
  shape[0] = 1;
  return Tensor::view(all.dtype(), shape, all.bytes().data()).clone();
}

class Fitter {
 public:
  Fitter(const Request& request, const FitRequest& asked)
      : request_(request),
        asked_(asked),
        base_(names_a_model(request) ? std::optional(load_model(request.model, request))
                                     : std::nullopt),
        dataset_(pipeline::read_dataset(asked.dataset, request.predict, input_of_base(base_))),
        trainer_(new_trainer()) {}

  void run() {
    const History history = train(dataset_.inputs ? features_of_rows() : features_of_pictures());
    const ConvertOptions options{.precision = request_.load.precision,
                                 .inputs = {{input().name, sample_}},
                                 .threads = request_.session.threads,
                                 .metadata = metadata_};
    // Destroying the trainer frees the optimiser's state, which leaves memory for writing the file.
    Model model = with_limits(Trainer(std::move(trainer_)).model(), request_.load.limits);
    if (normalization_ != io::Normalization()) {
      model = pipeline::with_normalization_in_graph(model, normalization_, layout_);
    }
    const Conversion saved = netlift::convert(model, asked_.save, options);
    request_.json ? print_json(history, model) : print_summary(history, model, saved);
  }

 private:
  const TensorInfo& input() const { return trainer_.frozen().inputs()[0]; }

  Trainer new_trainer() const {
    require_utf8(dataset_.columns.names, asked_.dataset.data);
    require_utf8(dataset_.targets.labels, asked_.dataset.data);
    const TrainOptions options{.optimizer = optimizer_for(asked_, base_.has_value()),
                               .standardize = !asked_.keeps_scale,
                               .labels = dataset_.targets.labels,
                               .seed = asked_.seed,
                               .threads = request_.session.threads};
    const std::vector<Dense> layers = layers_for(asked_, dataset_.targets);
    if (!base_) {
      require(bool(dataset_.inputs), "pictures need a MODEL, whose features the new layers read");
      const std::vector<std::int64_t>& shape = dataset_.inputs.shape();
      return {{shape.begin() + 1, shape.end()}, layers, options};
    }
    const Model& base = *base_;
    Trainer trainer(base, request_.load.outputs.empty() ? "" : base.outputs()[0].name, layers,
                    options);
    const Model& frozen = trainer.frozen();
    require(frozen.inputs().size() == 1, base.name(),
            ": --data feeds one input, and the model has ", frozen.inputs().size());
    print_note(text(base.name(), ": the new layers go on \"", frozen.outputs()[0].name, "\" ",
                    shape_text(frozen.outputs()[0]),
                    request_.load.outputs.empty() ? " (see --output)" : ""));
    return trainer;
  }

  Features features_of_rows() {
    const Tensor inputs = shaped_for(input(), dataset_.inputs);
    // Without a base, whole numbers are rounded to float32 as the training does.
    sample_ = first_example(inputs).cast(base_ ? inputs.dtype() : DType::float32);
    metadata_ = pipeline::metadata_for(dataset_.columns);
    return trainer_.features(inputs);
  }

  Features features_of_pictures() {
    pipeline::PictureFeeder feeder(trainer_.frozen(), input(), request_.predict);
    std::optional<Progress> progress;
    io::Stack features;
    for (std::int64_t done = 0; const std::string& file : dataset_.pictures) {
      const io::Picture picture = pipeline::load_picture(std::filesystem::path(file));
      const Tensor scaled = feeder.tensor_of(picture, file);
      if (done == 0) keep_preprocessing(feeder, picture);
      with_context(file, [&] { features.add(trainer_.features(scaled).values); });
      // The bar starts only now, so that it is not mixed up with the note about the first picture.
      if (!progress) progress.emplace("Reading pictures");
      (*progress)(static_cast<double>(++done) / static_cast<double>(dataset_.size()));
    }
    return {features.take()};
  }

  // The saved model normalises pixels itself, so that every program that runs it feeds it
  // correctly.
  void keep_preprocessing(const pipeline::PictureFeeder& feeder, const io::Picture& picture) {
    normalization_ = feeder.preprocessing().normalization;
    layout_ = io::picture_layout(picture, input());
    sample_ = feeder.plain_pixels_of(picture);
    metadata_ = pipeline::metadata_for(feeder.preprocessing());
  }

  History train(const Features& features) {
    const int epochs = epochs_for(asked_, dataset_.size());
    const Progress progress("Training");
    const auto show = [&](const FitProgress& now) {
      progress((now.epoch - 1 + now.share) / epochs, progress_text(now));
    };
    return with_context(asked_.dataset.data, [&] {
      return trainer_.fit(features, dataset_.targets.values,
                          {.epochs = epochs,
                           .batch_size = asked_.batch,
                           .validation_split = asked_.validation,
                           .progress = show});
    });
  }

  void print_summary(const History& history, const Model& model, const Conversion& saved) const {
    print_epochs(history.epochs);
    print_line();
    const std::int64_t held_out = std::ssize(history.held_out);
    print_line(text("Learnt from ", with_commas(dataset_.size() - held_out),
                    " examples and held out ", with_commas(held_out), "."));
    const std::vector<std::string>& labels = dataset_.targets.labels;
    if (!labels.empty()) print_line(text(labels.size(), " classes: ", quoted_list(labels), "."));
    print_line(text("Wrote ", asked_.save, ": ", with_commas(model.parameters()), " parameters, ",
                    with_commas(saved.bytes), " bytes."));
  }

  void print_json(const History& history, const Model& model) const {
    const auto epoch_json = [](const Epoch& epoch) {
      return Json::object({{"training", metrics_json(epoch.training)},
                           {"validation", metrics_json(epoch.validation)}});
    };
    print_report(Json::object({{"file", asked_.save},
                               {"examples", dataset_.size()},
                               {"held_out", history.held_out},
                               {"labels", dataset_.targets.labels},
                               {"columns", dataset_.columns.names},
                               {"parameters", model.parameters()},
                               {"epochs", Json::list(history.epochs, epoch_json)}}));
  }

  const Request& request_;
  const FitRequest& asked_;
  const std::optional<Model> base_;
  const pipeline::Dataset dataset_;
  Trainer trainer_;
  // A real input, on which the saved file is checked.
  Tensor sample_;
  pipeline::Metadata metadata_;
  // How pictures were normalised, and how the model's input holds them.
  io::Normalization normalization_;
  io::PictureLayout layout_{};
};

}  // namespace

void fit(const Request& request, const FitRequest& asked) {
  check_fit_request(request, asked);
  // The examples, the weights and the optimiser's state all count against the limit of memory.
  Limits limits = request.load.limits;
  // A model's nodes are counted as it is read, and each copy of its graph would count them again.
  limits.nodes = std::numeric_limits<std::int64_t>::max();
  const Budget budget(limits);
  Fitter(request, asked).run();
}

}  // namespace netlift::cli
