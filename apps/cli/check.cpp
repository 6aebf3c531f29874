#include <fmt/format.h>

#include <algorithm>

#include "base/fail.h"
#include "cli/comparison.h"
#include "cli/loaded_request.h"
#include "cli/terminal.h"
#include "model/randomness.h"
#include "model/tolerance.h"
#include "netlift/session.h"

namespace netlift::cli {
namespace {

struct Finding {
  std::string name;
  Comparison comparison;
};

std::vector<NamedTensor> read_expectations(const CheckOptions& options, const Model& model) {
  // The flags for tables describe --input, not these files.
  const PredictOptions reading{.on_note = print_data_note};
  auto sources = pipeline::open_sources(options.expectations, reading, {});
  pipeline::split_sources(sources, model);
  for (const pipeline::OpenSource& source : sources) {
    require(!source.has_pictures(), source.name,
            ": --expect takes arrays or a table, not a picture");
  }
  pipeline::name_by_position(sources, model.outputs(), "output");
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
  const Comparison& comparison = finding.comparison;
  return Json::object({{"name", finding.name},
                       {"agrees", comparison.is_within_tolerance},
                       {"largest_error", comparison.largest_error},
                       {"relative_error", comparison.share},
                       {"detail", comparison.detail}});
}

void print_findings(const std::vector<Finding>& findings) {
  TextTable table{
      {"Tensor"}, {"Largest error", TextTable::right}, {"Relative", TextTable::right}, {"Result"}};
  for (const auto& [name, comparison] : findings) {
    table.add({name, fmt::format("{:.2e}", comparison.largest_error),
               fmt::format("{:.2e}", comparison.share),
               comparison.is_within_tolerance ? "ok" : "DIFFERS: " + comparison.detail});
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
    return Finding{one.name, compare(results[one.name], one.tensor, tolerance)};
  });
  const auto found = std::ranges::find_if(
      findings, [](const Finding& finding) { return !finding.comparison.is_within_tolerance; });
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
