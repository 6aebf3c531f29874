#include "cli/fit.h"

#include <fmt/format.h>

#include <limits>

#include "base/budget.h"
#include "base/error_context.h"
#include "base/text/suggestion.h"
#include "cli/arguments.h"
#include "cli/job.h"
#include "cli/lessons.h"
#include "cli/picture_feeder.h"
#include "cli/progress.h"
#include "cli/remembered.h"
#include "cli/terminal.h"
#include "io/arrays/stack.h"
#include "io/decoder.h"
#include "io/json/reader.h"
#include "io/json/writer.h"
#include "io/load.h"
#include "model/derived_model.h"
#include "netlift/convert.h"
#include "netlift/train.h"
#include "tensor/extents.h"

namespace netlift::cli {
namespace {

bool names_a_model(const Request& request) {
  return !request.model.empty() || !request.database.place.empty();
}

void check_fit_request(const Request& request, const FitRequest& asked) {
  require(!asked.activation || !asked.hidden.empty(), "--activation is for --hidden layers");
  require(!asked.momentum || asked.optimizer == "sgd", "--momentum is for --optimizer sgd");
  require(request.outputs.size() <= 1, "the new layers go on one tensor, so give one --output");
  require(asked.validation >= 0 && asked.validation < 1,
          "--validation is a share from 0 to below 1, such as 0.2, not ", asked.validation);
  require(names_a_model(request) ||
              (request.outputs.empty() && request.shapes.empty() && request.weights.empty() &&
               request.signature.empty() && request.replacements.empty() &&
               request.keras_version.empty() && request.keras_backend.empty()),
          "--output, --shape, --weights and the other options that load a model need a MODEL");
  require_not_read(asked.save, request, asked.data);
  for (const std::string& target : asked.targets) require_not_read(asked.save, request, target);
  require_free_for_onnx(asked.save);
  // It fails now, rather than after the training, if nothing can be written there.
  check_destination(asked.save);
}

std::optional<Model> base_asked(const Request& request, const LoadOptions& options) {
  if (!names_a_model(request)) return std::nullopt;
  Model base = ModelSource(request.model, request).load(options);
  print_notes(base);
  return base;
}

Optimizer optimizer_asked(const FitRequest& asked, bool has_base) {
  // A table has far fewer inputs than a model has features, and so bears larger steps.
  Optimizer optimizer = Adam{has_base ? 0.001 : 0.003};
  if (asked.optimizer == "sgd") optimizer = Sgd{.momentum = asked.momentum.value_or(0.9)};
  // Keras's rate of 0.001 leaves Adagrad, whose steps only shrink, almost where it began.
  if (asked.optimizer == "adagrad") optimizer = Adagrad{0.05};
  if (asked.learning_rate) {
    std::visit([&](auto& any) { any.learning_rate = *asked.learning_rate; }, optimizer);
  }
  return optimizer;
}

// They are saved as JSON, in which other bytes would be lost.
void require_utf8(const std::vector<std::string>& names, const std::string& source) {
  for (const std::string& name : names) {
    require(io::is_utf8(name), source, ": the name \"", name, "\" is not UTF-8",
            std::filesystem::is_directory(source) ? "" : io::encoding_advice);
  }
}

BaseInput input_of_base(const std::optional<Model>& base) {
  if (!base) return {};
  return {base->inputs().size() == 1 ? base->inputs()[0].dtype : DType::float64,
          remembered_columns(*base)};
}

std::vector<Dense> layers_asked(const FitRequest& asked, const Answers& answers) {
  std::vector<Dense> layers;
  for (const int size : asked.hidden) layers.push_back({size, asked.activation.value_or("relu")});
  layers.push_back({answers.outputs, answers.activation});
  if (asked.samples) layers.back().sampled_softmax = {*asked.samples};
  for (Dense& layer : layers) layer.weight.regularizer = asked.regularizer;
  return layers;
}

// A small set has so few batches that 20 epochs would end long before the loss settles.
int epochs_for(const FitRequest& asked, std::int64_t examples) {
  constexpr std::int64_t least_steps = 2000;
  const std::int64_t enough = ceil_div(least_steps, ceil_div(examples, asked.batch));
  return asked.epochs.value_or(std::max<std::int64_t>(enough, FitOptions().epochs));
}

// A table's row may stand for an example of several axes.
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
  constexpr std::int64_t most_lines = 10;
  const std::string quality = quality_name(epochs[0].training);
  const bool validates = epochs[0].validation.has_value();
  Table table{{"epoch", Table::right},
              {"loss", Table::right},
              {quality, Table::right},
              {validates ? "held-out loss" : "", Table::right},
              {validates ? "held-out " + quality : "", Table::right}};
  const std::int64_t count = std::ssize(epochs);
  for (std::int64_t number = 1; number <= count; ++number) {
    if (number != 1 && number != count && number % ceil_div(count, most_lines) != 0) continue;
    const auto& [training, validation] = epochs[number - 1];
    table.add({text(number), fmt::format("{:.4g}", training.loss), quality_text(training),
               validation ? fmt::format("{:.4g}", validation->loss) : "",
               validation ? quality_text(*validation) : ""});
  }
  table.print();
}

class Fitter {
 public:
  Fitter(const Request& request, const FitRequest& asked)
      : request_(request),
        asked_(asked),
        load_options_(load_options_of(request)),
        base_(base_asked(request, load_options_)),
        lessons_(read_lessons(asked, request, input_of_base(base_))),
        trainer_(new_trainer()) {}

  void run() {
    const History history = train(lessons_.inputs ? features_of_rows() : features_of_pictures());
    const ConvertOptions options = saving_options();
    // The optimiser's state goes with the trainer, which leaves room for writing the file.
    Model model = with_limits(Trainer(std::move(trainer_)).model(), load_options_.limits);
    if (scaling_ != io::Preprocessing()) model = with_scaling_in_graph(model, scaling_, layout_);
    const Conversion saved = netlift::convert(model, asked_.save, options);
    request_.json ? print_json(history, model) : print(history, model, saved);
  }

 private:
  const TensorInfo& input() const { return trainer_.frozen().inputs()[0]; }
  std::int64_t examples() const { return lessons_.answers.values.shape()[0]; }

  ConvertOptions saving_options() const {
    ConvertOptions options{.precision = load_options_.precision,
                           .inputs = {{input().name, sample_}},
                           .threads = request_.session.threads};
    options.metadata = metadata_;
    return options;
  }

  Trainer new_trainer() const {
    require_utf8(lessons_.columns.names, asked_.data);
    require_utf8(lessons_.answers.labels, asked_.data);
    const TrainOptions options{.optimizer = optimizer_asked(asked_, base_.has_value()),
                               .standardize = !asked_.keeps_scale,
                               .labels = lessons_.answers.labels,
                               .seed = asked_.seed,
                               .threads = request_.session.threads};
    const std::vector<Dense> layers = layers_asked(asked_, lessons_.answers);
    if (!base_) {
      require(bool(lessons_.inputs), "pictures need a MODEL, whose features the new layers read");
      const std::vector<std::int64_t>& shape = lessons_.inputs.shape();
      return {{shape.begin() + 1, shape.end()}, layers, options};
    }
    const Model& base = *base_;
    Trainer trainer(base, request_.outputs.empty() ? "" : base.outputs()[0].name, layers, options);
    const Model& frozen = trainer.frozen();
    require(frozen.inputs().size() == 1, base.name(),
            ": --data feeds one input, and the model has ", frozen.inputs().size());
    print_note(text(base.name(), ": the new layers go on \"", frozen.outputs()[0].name, "\" ",
                    shape_text(frozen.outputs()[0]),
                    request_.outputs.empty() ? " (see --output)" : ""));
    return trainer;
  }

  Features features_of_rows() {
    const Tensor inputs = shaped_for(input(), lessons_.inputs);
    // Without a base, whole numbers are rounded to float32 as the training does.
    sample_ = first_example(inputs).cast(base_ ? inputs.dtype() : DType::float32);
    metadata_ = remembering(lessons_.columns);
    return trainer_.features(inputs);
  }

  Features features_of_pictures() {
    PictureFeeder feeder(trainer_.frozen(), input(), request_.pictures);
    std::optional<Progress> progress;
    io::Stack features;
    for (std::int64_t done = 0; const std::string& file : lessons_.pictures) {
      const auto picture = std::get<io::Picture>(io::load(file));
      const Tensor scaled = feeder.tensor_of(picture, file);
      if (done == 0) keep_preparation(feeder, picture);
      with_context(file, [&] { features.add(trainer_.features(scaled).values); });
      // It starts after the note about the first picture.
      if (!progress) progress.emplace("Reading pictures");
      (*progress)(static_cast<double>(++done) / static_cast<double>(examples()));
    }
    return {features.take()};
  }

  // The saved model takes pixels as they are, whoever feeds it, and scales them itself.
  void keep_preparation(const PictureFeeder& feeder, const io::Picture& picture) {
    const Preparation& preparation = feeder.preparation();
    scaling_ = preparation.scaling;
    layout_ = io::picture_layout(picture, input());
    sample_ = feeder.unscaled(picture);
    metadata_ = remembering(preparation.steps, scaling_ == io::Preprocessing()
                                                   ? preparation.scaling_in_graph
                                                   : description_of(scaling_));
  }

  History train(const Features& features) {
    const int epochs = epochs_for(asked_, examples());
    const Progress progress("Training");
    const auto show = [&](const FitProgress& now) {
      const Metrics& metrics = now.so_far.training;
      const std::string quality = quality_text(metrics);
      progress((now.epoch - 1 + now.share) / epochs,
               fmt::format("epoch {}, loss {:.3g}{}", now.epoch, metrics.loss,
                           quality.empty() ? "" : text(", ", quality_name(metrics), " ", quality)));
    };
    return with_context(asked_.data, [&] {
      return trainer_.fit(features, lessons_.answers.values,
                          {.epochs = epochs,
                           .batch_size = asked_.batch,
                           .validation_split = asked_.validation,
                           .progress = show});
    });
  }

  void print(const History& history, const Model& model, const Conversion& saved) const {
    print_epochs(history.epochs);
    print_line();
    const std::int64_t held_out = std::ssize(history.held_out);
    print_line(text("Learnt from ", with_commas(examples() - held_out), " examples and held out ",
                    with_commas(held_out), "."));
    const std::vector<std::string>& labels = lessons_.answers.labels;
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
                               {"examples", examples()},
                               {"held_out", history.held_out},
                               {"labels", lessons_.answers.labels},
                               {"columns", lessons_.columns.names},
                               {"parameters", model.parameters()},
                               {"epochs", Json::list(history.epochs, epoch_json)}}));
  }

  const Request& request_;
  const FitRequest& asked_;
  const LoadOptions load_options_;
  const std::optional<Model> base_;
  const Lessons lessons_;
  Trainer trainer_;
  // A real input, on which the saved file is checked.
  Tensor sample_;
  std::map<std::string, std::string> metadata_;
  // What was done to the values of pictures, and how the input holds them.
  io::Preprocessing scaling_;
  io::PictureLayout layout_{};
};

}  // namespace

Status fit(const Request& request, const FitRequest& asked) {
  check_fit_request(request, asked);
  // The examples, the weights and the optimiser's state all count against the limit of memory.
  Limits limits = load_options_of(request).limits;
  // A model's nodes are counted as it is read, and each copy of its graph would count them again.
  limits.nodes = std::numeric_limits<std::int64_t>::max();
  const Budget budget(limits);
  Fitter(request, asked).run();
  return Status::done;
}

}  // namespace netlift::cli
