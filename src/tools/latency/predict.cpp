#include "tools/latency/predict.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/loaded_model.h"
#include "netlift/version.h"
#include "passes/simplify.h"
#include "tensor/free_sizes.h"

namespace netlift::latency {
namespace {

using Source = KernelLatency::Source;

std::vector<Shape> shapes_at_one_item(const Graph& graph) {
  std::vector<Shape> shapes;
  for (const auto& [name, value] : graph.inputs()) {
    shapes.push_back(fixed_by_batch(name, graph.shape(value), 1));
  }
  return shapes;
}

Latency noting_unknown_kernels(Latency result) {
  if (const auto unknown =
          std::ranges::count(result.kernels, Source::unknown, &KernelLatency::source)) {
    result.high = HUGE_VAL;
    result.notes.push_back(text("the time of ", unknown, " of ", result.kernels.size(),
                                " kernels is unknown, so the total is a lower bound; calibrating "
                                "with the model on the table's machine measures them"));
  }
  return result;
}

}  // namespace

std::vector<PlannedStep> steps_of(const Model& model, const kernels::Target& target,
                                  Precision precision) {
  const Graph& graph = ModelAccess::loaded(model).network.graph;
  return ModelAccess::loaded(model).within_limits(
      [&] { return plan_steps(simplify(graph), shapes_at_one_item(graph), target, precision); });
}

// PaddleSlim's own keys exist only for protobuf programs. It never read Paddle 3's JSON programs,
// which are recognised here by their values' names, such as "%12".
std::vector<paddleslim::Operation> operations_of(const Model& model) {
  const Network& network = ModelAccess::loaded(model).network;
  const bool is_program = network.format == "paddle" &&
                          std::ranges::none_of(model.tensors(), [](const TensorInfo& tensor) {
                            return tensor.name.starts_with('%');
                          });
  return ModelAccess::loaded(model).within_limits([&] {
    return is_program ? paddleslim::operations_of_program(network)
                      : paddleslim::operations_of_twin(network.graph);
  });
}

KernelLatency unknown_kernel(const paddleslim::Operation& op, paddleslim::Spelling spelling) {
  return {op.origin ? op.origin->layer().name : "", paddleslim::key_of(op, spelling)};
}

Latency predict_with(const Table& table, const Model& model) {
  Latency result{table.call_milliseconds};
  double margin = 0;
  for (const auto& [layer, key, part] : steps_of(model, table.target, table.precision)) {
    KernelLatency& kernel = result.kernels.emplace_back(KernelLatency{layer, to_string(key)});
    const auto entry = table.entries.find(kernel.key);
    const bool is_measured = entry != table.entries.end();
    kernel.milliseconds =
        is_measured ? entry->second : time_for(work_of(key, table.target), table.costs);
    if (!kernel.milliseconds) continue;
    kernel.source = is_measured ? Source::measured : Source::estimated;
    result.milliseconds += *kernel.milliseconds;
    margin += *kernel.milliseconds * (is_measured ? table.noise : table.spread);
  }
  result.high = result.milliseconds + margin;
  result.low = result.high > 0 ? result.milliseconds * result.milliseconds / result.high : 0;
  if (table.version != version()) {
    result.notes.push_back(text("the table is from netlift ", table.version, " and this is ",
                                version(), ", whose kernels may take other times"));
  }
  return noting_unknown_kernels(std::move(result));
}

Latency predict_with(const paddleslim::SlimTable& table, const Model& model) {
  Latency result;
  std::map<std::string, int> left_out;
  for (const paddleslim::Operation& op : operations_of(model)) {
    if (op.kind == paddleslim::Operation::Kind::none) {
      if (!op.is_free) ++left_out[op.origin ? op.origin->layer().type : "others"];
      ++result.ops_without_key;
      continue;
    }
    KernelLatency& kernel = result.kernels.emplace_back(unknown_kernel(op, table.spelling()));
    kernel.milliseconds = table.find(op);
    if (kernel.milliseconds) kernel.source = Source::measured;
    result.milliseconds += kernel.milliseconds.value_or(0);
  }
  result.low = result.milliseconds;
  result.high = left_out.empty() ? result.milliseconds : HUGE_VAL;
  std::string list;
  for (const auto& [type, count] : left_out)
    list += text(list.empty() ? "" : ", ", count, " ", type);
  if (!list.empty())
    result.notes.push_back("PaddleSlim has no key for these, so the total is a lower bound: " +
                           list);
  return noting_unknown_kernels(std::move(result));
}

}  // namespace netlift::latency
