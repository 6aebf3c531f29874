#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "base/fail.h"
#include "cli/loading.h"
#include "cli/terminal.h"
#include "model/randomness.h"
#include "model/tolerance.h"
#include "netlift/session.h"
#include "netlift/tensor.h"
#include "pipeline/common/shapes.h"
#include "tensor/difference.h"
#include "tensor/element_text.h"

namespace netlift::cli {
namespace {

// What `check` reports of one tensor.
struct Finding {
  std::string name;
  // Infinite if the shapes differ, or if a NaN or an infinity has no match.
  double largest_error = 0;
  // That error as a share of the largest finite expected value.
  double share = 0;
  bool is_within_tolerance = true;
  // Where the largest error is, and the two values there.
  std::string detail;
};

std::vector<std::int64_t> position_of(std::int64_t index, std::vector<std::int64_t> shape) {
  for (auto axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    index /= std::exchange(shape[axis], index % shape[axis]);
  }
  return shape;
}

// Integers must be equal. `expected` may have any dtype, and may lack a batch axis of 1.
Finding compare(const std::string& name, const Tensor& actual, const Tensor& expected,
                double tolerance) {
  if (actual.shape() != expected.shape() &&
      actual.shape() != pipeline::with_batch_axis(expected.shape())) {
    return {name, HUGE_VAL, HUGE_VAL, false,
            text("the shape is ", actual.shape(), ", not ", expected.shape())};
  }
  const Difference found = difference(actual, expected);
  const auto [largest_error, share, worst, is_exact] = found;
  if (largest_error == 0) return {name};
  return {name, largest_error, share, found.is_within(tolerance),
          text("at ", position_of(worst, actual.shape()), ": ", element_text(actual, worst),
               ", expected ", element_text(expected, worst))};
}

std::vector<NamedTensor> read_expectations(const CheckOptions& options, const Model& model) {
  // The flags for tables describe --input, not these files.
  const PredictOptions reading{.on_note = print_data_note};
  auto sources = pipeline::open_sources(options.expectations, reading, {});
  pipeline::split_sources(sources, model);
  for (const pipeline::OpenSource& source : sources) {
    require(!source.has_pictures(), source.name,
            ": --expect takes arrays or a table, not a picture");
  }
  pipeline::name_by_position(sources, model.outputs(), "output", "--expect NAME=FILE");
  std::vector<NamedTensor> expected;
  for (pipeline::OpenSource& source : sources) {
    require(std::ranges::count(expected, source.input, &NamedTensor::name) == 0,
            "--expect gives \"", source.input, "\" twice");
    expected.push_back({source.input, pipeline::tensor_of(source, model, reading)});
  }
  // Sort them in the order of computing, so that the first to differ is where the fault starts.
  std::ranges::stable_sort(expected, {}, [&](const NamedTensor& one) {
    return std::ranges::find(model.tensors(), one.name, &TensorInfo::name);
  });
  return expected;
}

const Layer* layer_of(const Model& model, const std::string& tensor) {
  const auto found = std::ranges::find_if(model.layers(), [&](const Layer& layer) {
    return std::ranges::count(layer.outputs, tensor, &TensorInfo::name) > 0;
  });
  return found == model.layers().end() ? nullptr : &*found;
}

Json finding_json(const Finding& finding) {
  return Json::object({{"name", finding.name},
                       {"agrees", finding.is_within_tolerance},
                       {"largest_error", finding.largest_error},
                       {"relative_error", finding.share},
                       {"detail", finding.detail}});
}

void print_findings(const std::vector<Finding>& findings) {
  TextTable table{
      {"Tensor"}, {"Largest error", TextTable::right}, {"Relative", TextTable::right}, {"Result"}};
  for (const Finding& finding : findings) {
    table.add({finding.name, fmt::format("{:.2e}", finding.largest_error),
               fmt::format("{:.2e}", finding.share),
               finding.is_within_tolerance ? "ok" : "DIFFERS: " + finding.detail});
  }
  table.print();
  print_line();
}

std::string verdict(const Model& model, const Finding* first_wrong, bool has_inner_tensors,
                    double tolerance) {
  if (first_wrong == nullptr) {
    return fmt::format("All agree to {:g} of the largest expected value.", tolerance);
  }
  if (const std::optional<std::string> layer = random_layer(model)) {
    return text("The ", *layer, " draws random numbers, and netlift's differ from the ",
                "framework's. Give the same ones to both with --input NAME=FILE.");
  }
  if (!has_inner_tensors) {
    return "To find the first layer that diverges, give inner tensors with --expect NAME=FILE.";
  }
  const Layer* layer = layer_of(model, first_wrong->name);
  if (layer == nullptr)
    return text("The first tensor that diverges is \"", first_wrong->name, "\".");
  return text("The first layer that diverges is \"", layer->name, "\" (", layer->type, ").");
}

}  // namespace

Status check(const Request& request, const CheckOptions& options) {
  require_valid_tolerance(options.tolerance);
  LoadedRequest loaded = load_request(request);
  const std::vector<NamedTensor> expected = read_expectations(options, loaded.model);
  const bool has_inner_tensors = std::ranges::any_of(expected, [&](const NamedTensor& one) {
    return std::ranges::count(loaded.model.outputs(), one.name, &TensorInfo::name) == 0;
  });
  if (has_inner_tensors || expected.size() != loaded.model.outputs().size()) {
    loaded.load_options.outputs.clear();
    for (const NamedTensor& one : expected) loaded.load_options.outputs.push_back(one.name);
    loaded.reload();
  }

  const double tolerance = options.tolerance.value_or(
      has_16_bit_weights(loaded.model) ? tolerance_of_16_bits : usual_tolerance);
  Session session(loaded.model, request.session);
  if (request.seed) session.reseed(*request.seed);
  const Results results = session.run(loaded.inputs.tensors);
  std::vector<Finding> findings(expected.size());
  std::ranges::transform(expected, findings.begin(), [&](const NamedTensor& one) {
    return compare(one.name, results[one.name], one.tensor, tolerance);
  });
  const auto found = std::ranges::find(findings, false, &Finding::is_within_tolerance);
  const Finding* first_wrong = found == findings.end() ? nullptr : &*found;

  if (request.json) {
    print_report(
        Json::object({{"agrees", first_wrong == nullptr},
                      {"tolerance", tolerance},
                      {"first_divergence", first_wrong == nullptr ? Json() : first_wrong->name},
                      {"tensors", Json::list(findings, finding_json)}}));
  } else {
    print_findings(findings);
    print_line(verdict(loaded.model, first_wrong, has_inner_tensors, tolerance));
  }
  return first_wrong == nullptr ? Status::done : Status::differs;
}

}  // namespace netlift::cli
