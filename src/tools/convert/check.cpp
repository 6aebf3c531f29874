#include "tools/convert/check.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "base/error_context.h"
#include "base/fail.h"
#include "graph/infer.h"
#include "graph/rewrite.h"
#include "model/feed.h"
#include "model/loaded_model.h"
#include "ops/transpose.h"
#include "tensor/difference.h"
#include "tensor/elements.h"
#include "tools/convert/samples.h"
#include "write/common/layout.h"

namespace netlift {
namespace {

using Trial = ConversionCheck::Trial;

// Looks for inputs that the source takes.
class TrialSearch {
 public:
  TrialSearch(Session source, std::vector<NamedTensor> given)
      : source_(std::move(source)),
        graph_(ModelAccess::loaded(source_.model()).network.graph),
        given_(std::move(given)) {}

  std::vector<Trial> trials() && {
    std::vector<Trial> found;
    SampleSizes usual = likely_sizes()[0];
    if (given_.size() == graph_.inputs().size()) {
      const std::vector<Shape> shapes = sample_shapes(graph_, given_, usual);
      tried_.push_back(shapes);
      std::vector<NamedTensor> inputs;
      for (const Port& input : graph_.inputs()) {
        const Tensor& tensor = std::ranges::find(given_, input.name, &NamedTensor::name)->tensor;
        inputs.push_back({input.name, tensor.reshaped(shapes[inputs.size()].sizes())});
      }
      try {
        found.push_back(run(std::move(inputs)));
      } catch (const Error& error) {
        fail(without_model_name(error));
      }
    }
    for (auto next = likely_sizes().begin(); found.empty() && next != likely_sizes().end();
         ++next) {
      usual = *next;
      add_trial(sample_shapes(graph_, given_, usual), usual.size > 64 ? most_elements : INT64_MAX,
                found);
    }
    require(!found.empty(),
            "the conversion cannot be checked on seeded inputs, so give some with --input: ",
            first_failure_);

    // These add little to the time that the first has taken.
    std::int64_t largest = 0;
    for (const NamedTensor& input : found[0].inputs)
      largest = std::max(largest, input.tensor.size());
    for (const SampleSizes& choice : awkward_sizes(usual))
      add_trial(sample_shapes(graph_, {}, choice), largest + largest / 4 + (1 << 14), found);
    return found;
  }

 private:
  static constexpr std::int64_t most_elements = 1 << 24;
  static constexpr int most_failed_runs = 60;

  std::string without_model_name(const Error& error) const {
    const std::string message = error.what();
    const std::string prefix = source_.model().name() + ": ";
    return message.starts_with(prefix) ? message.substr(prefix.size()) : message;
  }

  Trial run(std::vector<NamedTensor> inputs) {
    source_.reset();
    Trial trial{std::move(inputs)};
    trial.runs.push_back(source_.run(trial.inputs));
    if (source_.model().is_stateful()) trial.runs.push_back(source_.run(trial.inputs));
    return trial;
  }

  // What `attempt` gives, or nothing if the source refuses it.
  template <class Attempt>
  auto unless_refused(const Attempt& attempt) -> std::optional<decltype(attempt())> {
    try {
      return attempt();
    } catch (const Error& error) {
      if (first_failure_.empty()) first_failure_ = without_model_name(error);
      return std::nullopt;
    }
  }

  // Of the draws that the source takes at these shapes, adds the one that leaves the fewest outputs
  // without a number.
  void add_trial(const std::vector<Shape>& shapes, std::int64_t most, std::vector<Trial>& found) {
    const auto is_too_large = [&](const Shape& shape) { return shape.size().number() > most; };
    if (std::ranges::count(tried_, shapes) > 0) return;
    tried_.push_back(shapes);
    const std::optional<Graph> fixed = unless_refused([&] {
      require(std::ranges::none_of(shapes, is_too_large), "the sample is too large");
      return rewrite(graph_, nullptr, shapes);
    });
    if (!fixed) return;
    const auto blanks_in = [](const Trial& trial) {
      return std::ranges::count_if(trial.runs[0], [](const NamedTensor& output) {
        return output.tensor.size() > 0 && !has_finite_element(output.tensor);
      });
    };
    const std::int64_t enough = found.empty() ? 0 : blanks_in(found[0]);
    std::optional<Trial> best;
    for (const Draw draw : draws_for(*fixed, given_)) {
      if (failed_runs_ >= most_failed_runs && draw != Draw::usual) break;
      std::optional<Trial> trial =
          unless_refused([&] { return run(sample_inputs(*fixed, given_, draw)); });
      if (!trial) ++failed_runs_;
      if (trial && (!best || blanks_in(*trial) < blanks_in(*best))) best = std::move(trial);
      if (best && blanks_in(*best) <= enough) break;
    }
    if (best) found.push_back(std::move(*best));
  }

  Session source_;
  const Graph& graph_;
  std::vector<NamedTensor> given_;
  std::vector<std::vector<Shape>> tried_;
  std::string first_failure_;
  int failed_runs_ = 0;
};

Tensor as_channels_first(const Tensor& image) {
  return run_op(ops::Transpose{writing::to_channels_first(image.rank())}, std::array{image})[0];
}

std::string shapes_text(const std::vector<NamedTensor>& inputs) {
  std::string all;
  for (const auto& [name, tensor] : inputs)
    all += text(all.empty() ? "" : " and ", "\"", name, "\" is ", tensor.shape());
  return all;
}

double largest_finite_value(const Tensor& tensor) {
  const ElementReader<double> values(tensor);
  double largest = 0;
  for (std::int64_t index = 0; index < tensor.size(); ++index) {
    if (std::isfinite(values[index])) largest = std::max(largest, std::abs(values[index]));
  }
  return largest;
}

// `scale` is the output's largest value in any trial. The few values of a small one may all lie
// near zero, and their rounding errors do not shrink with them.
void compare_output(const Tensor& got, const Tensor& wanted, double scale, double tolerance,
                    Conversion::Check& check) {
  require(got.dtype() == wanted.dtype() && got.shape() == wanted.shape(), "output \"", check.output,
          "\" is ", got.dtype(), " ", got.shape(), " but should be ", wanted.dtype(), " ",
          wanted.shape());
  Difference found = difference(got, wanted);
  if (scale > 0) found.share = std::min(found.share, found.largest_error / scale);
  require(found.is_within(tolerance), "output \"", check.output, "\" is off by ",
          std::round(found.share * 1e9) / 1e9, " of its largest value",
          found.is_exact ? ", and must be exact" : text(", and --tolerance is ", tolerance));
  check.largest_error = std::max(check.largest_error, found.largest_error);
  check.relative_error = std::max(check.relative_error, found.share);
}

}  // namespace

bool has_finite_element(const Tensor& tensor) {
  const ElementReader<double> values(tensor);
  for (std::int64_t index = 0; index < tensor.size(); ++index) {
    if (std::isfinite(values[index])) return true;
  }
  return false;
}

ConversionCheck::ConversionCheck(Session source, const std::vector<NamedTensor>& given) {
  const Model model = source.model();
  std::vector<NamedTensor> needed = given;
  std::erase_if(needed, [&](const NamedTensor& input) {
    require(bool(input.tensor), "no tensor was given for input \"", input.name, "\"");
    require(std::ranges::count(given, input.name, &NamedTensor::name) == 1, "input \"", input.name,
            "\" was given twice");
    return std::ranges::count(model.unneeded_inputs(), input.name) > 0;
  });
  for (const NamedTensor& input : needed)
    index_of_input(ModelAccess::loaded(model).network.graph, input.name);
  trials_ = TrialSearch(std::move(source), std::move(needed)).trials();
}

std::vector<Conversion::Check> ConversionCheck::compare(Session& converted,
                                                        const writing::ImagePorts& turned,
                                                        double tolerance) const {
  std::vector<Conversion::Check> checks;
  std::vector<double> scales;
  for (const NamedTensor& output : expected()) {
    double& scale = scales.emplace_back();
    for (const Trial& trial : trials_)
      scale = std::max(scale, largest_finite_value(trial.runs[0][checks.size()]));
    checks.push_back({output.name});
  }
  const auto compare_trial = [&](const Trial& trial) {
    std::vector<NamedTensor> inputs = trial.inputs;
    for (auto& [name, tensor] : inputs) {
      if (turned.inputs.contains(name)) tensor = as_channels_first(tensor);
    }
    converted.reset();
    for (const Results& run : trial.runs) {
      const Results results = converted.run(inputs);
      for (std::size_t index = 0; index < run.size(); ++index) {
        const bool turns = turned.outputs.contains(checks[index].output);
        compare_output(results[index], turns ? as_channels_first(run[index]) : run[index],
                       scales[index], tolerance, checks[index]);
      }
    }
  };
  compare_trial(trials_[0]);
  for (const Trial& trial : std::span(trials_).subspan(1)) {
    with_context(text("where ", shapes_text(trial.inputs), ", which --shape can rule out"),
                 [&] { compare_trial(trial); });
  }
  return checks;
}

}  // namespace netlift
