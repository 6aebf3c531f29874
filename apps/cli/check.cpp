#include <fmt/format.h>

#include <algorithm>

#include "base/fail.h"
#include "cli/arguments.h"
#include "cli/comparison.h"
#include "cli/job.h"
#include "cli/terminal.h"
#include "io/json/writer.h"
#include "model/tolerance.h"
#include "netlift/session.h"

namespace netlift::cli {
namespace {

struct Finding {
  std::string name;
  Comparison comparison;
};

std::vector<Given> read_expectations(const CheckOptions& options, const Model& model) {
  std::vector<Given> expected = read_given(options.expectations, model, {});
  name_the_rest(expected, model.outputs(), "output", "--expect");
  for (Given& one : expected) {
    if (std::holds_alternative<Given::Table>(one.content)) one.content = tensor_of(one, model, {});
    require(std::holds_alternative<Tensor>(one.content), one.file,
            ": --expect takes arrays or a table, not a picture");
    require(std::ranges::count(expected, one.name, &Given::name) == 1, "--expect gives \"",
            one.name, "\" twice");
  }
  // In the order of computing, the first tensor that differs is where the fault enters.
  std::ranges::stable_sort(expected, {}, [&](const Given& one) {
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
  Table table{{"Tensor"}, {"Largest error", Table::right}, {"Relative", Table::right}, {"Result"}};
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
  Job job = prepare(request);
  const std::vector<Given> expected = read_expectations(options, job.model);
  const bool has_inner_tensors = std::ranges::any_of(expected, [&](const Given& one) {
    return std::ranges::count(job.model.outputs(), one.name, &TensorInfo::name) == 0;
  });
  if (has_inner_tensors || expected.size() != job.model.outputs().size()) {
    job.options.outputs.clear();
    for (const Given& one : expected) job.options.outputs.push_back(one.name);
    job.reload();
  }

  const double tolerance = options.tolerance.value_or(
      has_16_bit_weights(job.model) ? tolerance_of_16_bits : usual_tolerance);
  const Results results = Session(job.model, request.session).run(job.inputs);
  std::vector<Finding> findings(expected.size());
  std::ranges::transform(expected, findings.begin(), [&](const Given& one) {
    return Finding{one.name, compare(results[one.name], std::get<Tensor>(one.content), tolerance)};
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
    print_line(verdict(job.model, first_wrong, has_inner_tensors, tolerance));
  }
  return first_wrong == nullptr ? Status::done : Status::differs;
}

}  // namespace netlift::cli
