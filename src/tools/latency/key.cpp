#include "tools/latency/key.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/fail.h"
#include "passes/simplify.h"
#include "runtime/placement.h"
#include "runtime/weight_store.h"
#include "tools/latency/words.h"

namespace netlift::latency {
namespace {

using runtime::Step;

std::int64_t elements_in(const Graph& graph, Value value) {
  return value && graph.shape(value).is_fixed() ? graph.shape(value).size().number() : 0;
}

// FNV-1a, which is the same in every release, of the operators, shapes and small constants.
std::uint64_t outline_of(const Graph& graph, std::uint64_t hash = 0xCBF29CE484222325) {
  const auto add = [&](std::span<const std::byte> bytes) {
    for (const std::byte each : bytes)
      hash = (hash ^ std::to_integer<unsigned>(each)) * 0x100000001B3;
  };
  for (const Node& node : graph.nodes()) {
    add(std::as_bytes(std::span(node.op.name())));
    for (const Value input : node.inputs) {
      const std::int64_t elements = elements_in(graph, input);
      add(std::as_bytes(std::span(&elements, 1)));
      if (elements == 0 || elements > 8 || !graph.fact(input).constant.has_values()) continue;
      add(graph.fact(input).constant.tensor().bytes());
    }
    for (const Subgraph& subgraph : node.op.subgraphs()) hash = outline_of(*subgraph, hash);
  }
  return hash;
}

// Its time may depend on data too, and then no size can tell it. Its "opaque" number keeps it from
// taking the time of any other node, in this model or another.
Kernel reference_kernel(const Graph& graph, const Step& step, std::uint64_t outline) {
  const Node& node = *step.nodes[0];
  const Shape& shape = graph.shape(node.outputs[0]);
  const Dim macs = graph.macs(node);
  Kernel kernel{step.kernel,
                {{"inputs", node.inputs.empty() ? 0 : elements_in(graph, node.inputs[0])},
                 {"outputs", elements_in(graph, node.outputs[0])},
                 {"last", shape.is_fixed() && shape.rank() > 0 ? shape[-1].number() : 1},
                 {"macs", macs.is_number() ? macs.number() : 0}}};
  if (!runtime::has_fixed_shapes(graph, node) || !node.op.subgraphs().empty()) {
    kernel.sizes.emplace_back("opaque", (outline >> 24U) + 1 + node.outputs[0].index);
  }
  return kernel;
}

std::int64_t weight_bytes(const Step& step, Precision precision) {
  if (!step.weights) return 0;
  const kernels::MatrixLayout& layout = step.weights_layout;
  return layout.count * layout.packed_size() *
         (runtime::packs_as_float16(step.weights, layout, precision) ? 2 : 4);
}

Kernel kernel_of(const Step& step, Precision precision) {
  Kernel kernel{step.kernel};
  for (const auto& [name, value] : step.sizes) kernel.sizes.emplace_back(name, value);
  if (step.weights) kernel.sizes.emplace_back("weights", weight_bytes(step, precision));
  return kernel;
}

std::span<const Step> members_of(const Step& step) {
  return step.members.empty() ? std::span(&step, 1) : step.members;
}

// Models of about one size should share their entries.
std::int64_t to_half_octave(double amount) {
  return std::llround(std::exp2(std::round(2 * std::log2(std::max(1.0, amount))) / 2));
}

struct ModelSize {
  std::int64_t kilobytes;
  std::int64_t million_macs;
};

ModelSize model_size(const Graph& graph, const runtime::Schedule& schedule, Precision precision) {
  std::int64_t bytes = runtime::place(graph, schedule).arena_bytes;
  std::set<Constant> counted;
  for (const Step& step : schedule.steps) {
    for (const Step& member : members_of(step)) {
      if (counted.insert(member.weights).second) bytes += weight_bytes(member, precision);
    }
  }
  double macs = 0;
  for (const Node& node : graph.nodes()) {
    if (const Dim count = graph.macs(node); count.is_number())
      macs += static_cast<double>(count.number());
  }
  return {to_half_octave(static_cast<double>(bytes) / 1024), to_half_octave(macs / 1e6)};
}

// Reference code is left out: it may touch only a few rows of a large input.
Kernel memory_of(const Graph& graph, const Step& step, const ModelSize& model) {
  std::int64_t reads = 0;
  for (const Value input : step.inputs) reads += step.bind ? elements_in(graph, input) : 0;
  Kernel memory{"memory",
                {{"reads", reads},
                 {"writes", elements_in(graph, step.outputs()[0])},
                 {"model_kb", model.kilobytes},
                 {"model_mmacs", model.million_macs}}};
  if (!step.members.empty()) memory.sizes.emplace_back(step.sizes[0].name, step.sizes[0].value);
  return memory;
}

Kernel parse_kernel(std::string_view spelled) {
  const std::vector<std::string_view> sides = split(spelled, ":");
  require(sides.size() == 2, "expected a kernel's name and its sizes, but found \"", spelled, "\"");
  Kernel kernel{std::string(sides[0])};
  for (const std::string_view size : split(sides[1], " ")) {
    const std::vector<std::string_view> parts = split(size, "=");
    require(parts.size() == 2, "expected NAME=NUMBER, but found \"", size, "\"");
    kernel.sizes.emplace_back(parts[0], whole_number(parts[1]));
  }
  return kernel;
}

}  // namespace

double Kernel::operator[](std::string_view size) const {
  for (const auto& [name, value] : sizes) {
    if (name == size) return static_cast<double>(value);
  }
  return 0;
}

Key Key::parse(std::string_view line) {
  Key key;
  for (const std::string_view part : split(line, ";")) key.kernels.push_back(parse_kernel(part));
  require(key.kernels.size() > 1 && key.kernels.back().name == "memory",
          "the key does not end in its use of memory");
  key.memory = std::move(key.kernels.back());
  key.kernels.pop_back();
  return key;
}

std::string to_string(const Key& key) {
  std::string line;
  const auto add = [&](const Kernel& kernel) {
    line += text(line.empty() ? "" : "; ", kernel.name, ":");
    for (const auto& [name, value] : kernel.sizes) line += text(" ", name, "=", value);
  };
  std::ranges::for_each(key.kernels, add);
  add(key.memory);
  return line;
}

std::vector<PlannedStep> plan_steps(const Graph& simplified, std::span<const Shape> inputs,
                                    const kernels::Target& target, Precision precision) {
  const Graph graph = specialize(simplified, inputs);
  const runtime::Schedule schedule = runtime::lower(graph, target, runtime::sizing_of(simplified));
  const ModelSize model = model_size(graph, schedule, precision);
  const std::uint64_t outline = outline_of(graph);
  std::vector<PlannedStep> steps;
  for (const Step& step : schedule.steps) {
    Key key{.memory = memory_of(graph, step, model)};
    for (const Step& member : members_of(step)) {
      key.kernels.push_back(member.bind ? kernel_of(member, precision)
                                        : reference_kernel(graph, member, outline));
    }
    const auto& origin = step.nodes[0]->origin;
    steps.push_back({origin ? origin->name : "", std::move(key)});
  }
  return steps;
}

}  // namespace netlift::latency
