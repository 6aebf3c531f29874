#include "tools/convert/check.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>

#include "base/fail.h"
#include "base/option.h"
#include "graph/infer.h"
#include "graph/rewrite.h"
#include "model/loaded_model.h"
#include "ops/transpose.h"
#include "tensor/difference.h"
#include "tensor/elements.h"
#include "tools/convert/samples.h"
#include "write/common/layout.h"

namespace netlift::converter {
namespace {

using Trial = OutputCheck::Trial;

// Searches for inputs that the source accepts, by trying shapes and kinds of value.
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
      const InputIndex& index = ModelAccess::loaded(source_.model()).input_index;
      std::vector<NamedTensor> inputs(given_.size());
      for (const auto& [name, tensor] : given_) {
        const std::size_t position = index[name];
        inputs[position] = {name, tensor.reshaped(shapes[position].sizes())};
      }
      found.push_back(run(std::move(inputs)));
    }
    for (auto next = likely_sizes().begin(); found.empty() && next != likely_sizes().end();
         ++next) {
      usual = *next;
      add_trial(sample_shapes(graph_, given_, usual), usual.size > 64 ? most_elements : INT64_MAX,
                found);
    }
    if (found.empty()) {
      fail("the conversion cannot be checked on seeded inputs, so give some with ",
           option("inputs"), ": ", first_failure_.value_or(Error("no shapes fit")));
    }

    // The other trials are hardly larger than the first, so they add little time.
    std::int64_t largest = 0;
    for (const NamedTensor& input : found[0].inputs)
      largest = std::max(largest, input.tensor.size());
    for (const SampleSizes& choice : edge_case_sizes(usual))
      add_trial(sample_shapes(graph_, {}, choice), largest + largest / 4 + (1 << 14), found);
    return found;
  }

 private:
  static constexpr std::int64_t most_elements = 1 << 24;
  static constexpr int most_failed_runs = 60;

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
      if (!first_failure_) first_failure_ = error;
      return std::nullopt;
    }
  }

  // Adds a trial at these shapes, if the source accepts any, with the kind of values that leaves
  // the fewest outputs without a finite element. `most` bounds the elements of an input.
  void add_trial(const std::vector<Shape>& shapes, std::int64_t most, std::vector<Trial>& found) {
    const auto is_too_large = [&](const Shape& shape) { return shape.size().number() > most; };
    if (std::ranges::count(tried_, shapes) > 0) return;
    tried_.push_back(shapes);
    const std::optional<Graph> fixed = unless_refused([&] {
      require(std::ranges::none_of(shapes, is_too_large), "the sample is too large");
      return rewrite(graph_, nullptr, shapes);
    });
    if (!fixed) return;
    const auto nonfinite_outputs = [](const Trial& trial) {
      return std::ranges::count_if(trial.runs[0], [](const NamedTensor& output) {
        return output.tensor.size() > 0 && !has_finite_element(output.tensor);
      });
    };
    const std::int64_t enough = found.empty() ? 0 : nonfinite_outputs(found[0]);
    std::optional<Trial> best;
    for (const ValueKind kind : value_kinds_for(*fixed, given_)) {
      if (failed_runs_ >= most_failed_runs && kind != ValueKind::usual) break;
      std::optional<Trial> trial =
          unless_refused([&] { return run(sample_inputs(*fixed, given_, kind)); });
      if (!trial) ++failed_runs_;
      if (trial && (!best || nonfinite_outputs(*trial) < nonfinite_outputs(*best)))
        best = std::move(trial);
      if (best && nonfinite_outputs(*best) <= enough) break;
    }
    if (best) found.push_back(std::move(*best));
  }

  Session source_;
  const Graph& graph_;
  std::vector<NamedTensor> given_;
  std::vector<std::vector<Shape>> tried_;
  std::optional<Error> first_failure_;
  int failed_runs_ = 0;
};

Tensor as_channels_first(const Tensor& image) {
  return run_op(ops::Transpose{write::to_channels_first(image.rank())}, std::array{image})[0];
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

// `scale` is the output's largest value over all trials. A trial of small size may have only values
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
          found.is_exact ? ", and must be exact"
                         : text(", and ", option("tolerance"), " is ", tolerance));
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

OutputCheck::OutputCheck(Session source, const std::vector<NamedTensor>& given) {
  const Model model = source.model();
  const std::set<std::string> unneeded(model.unneeded_inputs().begin(),
                                       model.unneeded_inputs().end());
  std::set<std::string> seen;
  std::vector<NamedTensor> needed;
  for (const auto& [name, tensor] : given) {
    require(bool(tensor), "no tensor was given for input \"", name, "\"");
    if (unneeded.contains(name)) continue;
    const std::string& own_name = model.inputs()[ModelAccess::loaded(model).input_index[name]].name;
    require(seen.insert(own_name).second, "input \"", name, "\" was given twice");
    needed.push_back({own_name, tensor});
  }
  trials_ = TrialSearch(std::move(source), std::move(needed)).trials();
}

std::vector<Conversion::Check> OutputCheck::compare(Session& converted,
                                                    const write::ImagePorts& transposed,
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
      if (transposed.inputs.contains(name)) tensor = as_channels_first(tensor);
    }
    converted.reset();
    for (const Results& run : trial.runs) {
      const Results results = converted.run(inputs);
      for (std::size_t index = 0; index < run.size(); ++index) {
        const bool is_transposed = transposed.outputs.contains(checks[index].output);
        compare_output(results[index], is_transposed ? as_channels_first(run[index]) : run[index],
                       scales[index], tolerance, checks[index]);
      }
    }
  };
  compare_trial(trials_[0]);
  for (const Trial& trial : std::span(trials_).subspan(1)) {
    with_context(
        text("where ", shapes_text(trial.inputs), ", which ", option("shapes"), " can rule out"),
        [&] { compare_trial(trial); });
  }
  return checks;
}

}  // namespace netlift::converter
