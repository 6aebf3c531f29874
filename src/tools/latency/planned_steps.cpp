#include "tools/latency/planned_steps.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "backends/cpu/placement.h"
#include "passes/simplify.h"
#include "runtime/segments.h"

namespace netlift::latency {
namespace {

using runtime::Extent;

std::int64_t elements_in(const Graph& graph, Value value) {
  return value && graph.shape(value).is_fixed() ? graph.shape(value).size().number() : 0;
}

// A hash of the operators, shapes and small constants. It is FNV-1a, which is the same in every
// release.
std::uint64_t fingerprint_of(const Graph& graph, std::uint64_t hash = 0xCBF29CE484222325) {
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
    for (const Subgraph& subgraph : node.op.subgraphs()) hash = fingerprint_of(*subgraph, hash);
  }
  return hash;
}

// Rounds to a power of the square root of 2, so that models of about one size share table entries.
std::int64_t to_half_octave(double amount) {
  return std::llround(std::exp2(std::round(2 * std::log2(std::max(1.0, amount))) / 2));
}

double multiply_adds_in(const Graph& graph) {
  double sum = 0;
  for (const Node& node : graph.nodes()) {
    if (const Dim count = graph.macs(node); count.is_number())
      sum += static_cast<double>(count.number());
  }
  return sum;
}

class StepLister {
 public:
  StepLister(const runtime::Program& program, const kernels::Target& target)
      : graph_(*program.graph()),
        traits_(program.traits()),
        target_(target),
        fingerprint_(fingerprint_of(graph_)) {}

  std::vector<PlannedStep> list() && {
    for (const runtime::Part& part : runtime::cut_into_parts(graph_)) {
      if (!part.is_segment || !add_segment(graph_.excerpt(part.nodes, part.inputs, part.outputs))) {
        add_opaque_step(*part.nodes[0]);
      }
      ++part_;
    }
    const std::int64_t kilobytes =
        to_half_octave(static_cast<double>(arena_bytes_ + weight_bytes_) / 1024);
    const std::int64_t millions = to_half_octave(multiply_adds_in(graph_) / 1e6);
    for (PlannedStep& step : steps_) {
      std::vector<runtime::Size>& memory = step.key.memory;
      memory.insert(memory.begin() + 2,
                    {{Extent::model_kb, kilobytes}, {Extent::model_mmacs, millions}});
    }
    return std::move(steps_);
  }

 private:
  void add(const Node& node, Key key) {
    steps_.push_back({node.origin ? node.origin->layer().name : "", std::move(key), part_});
  }

  // Adds one step for a whole part whose time depends on data. Its key holds a number that is
  // unique to the part, so that it never matches the entry of another part, in this model or any
  // other.
  void add_opaque_step(const Node& node) {
    const auto number = static_cast<std::int64_t>(fingerprint_ >> 24U) + 1 + node.outputs[0].index;
    const runtime::Description kernel{.kernel = runtime::Kernel::reference,
                                      .op = std::string(node.op.name()),
                                      .sizes = {{Extent::opaque, number}}};
    add(node,
        {{kernel}, {{Extent::reads, 0}, {Extent::writes, elements_in(graph_, node.outputs[0])}}});
  }

  // Returns false if the segment's steps cannot be sized before a run.
  bool add_segment(const Graph& segment) {
    const runtime::ShapeSolver solver(segment);
    const runtime::Shapes& shapes = solver.fixed_shapes();
    for (Value value{0}; std::cmp_less(value.index, segment.value_count()); ++value.index) {
      if (!shapes.has(value)) return false;
    }
    const cpu::Schedule schedule = cpu::make_schedule(segment, solver, traits_, target_);
    const std::optional<cpu::Tasks> tasks = cpu::make_tasks(schedule, shapes, target_);
    if (!tasks) return false;
    arena_bytes_ =
        std::max(arena_bytes_, cpu::Placement::of(schedule, *tasks, shapes)->arena_bytes());
    for (const cpu::Task& task : tasks->in_order) {
      add(schedule.steps[task.steps.begin].node(), key_of(schedule, *tasks, task, shapes));
    }
    return true;
  }

  Key key_of(const cpu::Schedule& schedule, const cpu::Tasks& tasks, const cpu::Task& task,
             const runtime::Shapes& shapes) {
    Key key;
    std::int64_t reads = 0;
    std::set<Value> passed_in_bands;
    for (std::int64_t index = task.steps.begin; index < task.steps.end; ++index) {
      const cpu::Step& step = schedule.steps[index];
      key.kernels.push_back(describe(step, *tasks.launches[index]));
      if (step.weights) {
        const std::int64_t bytes =
            cpu::packed_bytes(step.weights, step.weights_layout, traits_.precision);
        key.kernels.back().sizes.push_back({Extent::weights, bytes});
        if (weights_.insert(step.weights).second) weight_bytes_ += bytes;
      }
      const runtime::Kernel kernel = key.kernels.back().kernel;
      if (kernel == runtime::Kernel::view)
        return {key.kernels, {{Extent::reads, 0}, {Extent::writes, 0}}};
      // Reference code is left out: it may touch only a few rows of a large input.
      if (kernel == runtime::Kernel::reference) continue;
      // A slice or a gather reads no more than it writes, however large its input is.
      const bool picks = kernel == runtime::Kernel::copy || kernel == runtime::Kernel::gather;
      const std::int64_t most_read = picks ? shapes.size(step.output()) : INT64_MAX;
      for (const Value input : step.inputs) {
        if (!passed_in_bands.contains(schedule.storage_of(input)))
          reads += std::min(shapes.size(input), most_read);
      }
      passed_in_bands.insert(step.output());
    }
    key.memory = {{Extent::reads, reads},
                  {Extent::writes, shapes.size(schedule.steps[task.steps.end - 1].output())}};
    if (task.steps.size() > 1) key.memory.push_back(task.launch->sizes[0]);
    return key;
  }

  const Graph& graph_;
  const runtime::ModelTraits& traits_;
  const kernels::Target& target_;
  std::uint64_t fingerprint_;
  std::vector<PlannedStep> steps_;
  std::size_t part_ = 0;
  std::set<Constant> weights_;
  std::int64_t weight_bytes_ = 0;
  std::int64_t arena_bytes_ = 0;
};

}  // namespace

std::shared_ptr<const runtime::Program> program_at(const Graph& simplified,
                                                   std::span<const Shape> inputs,
                                                   Precision precision) {
  return std::make_shared<const runtime::Program>(specialize(simplified, inputs),
                                                  runtime::ModelTraits(simplified, precision));
}

std::vector<PlannedStep> plan_steps(const Graph& simplified, std::span<const Shape> inputs,
                                    const kernels::Target& target, Precision precision) {
  return StepLister(*program_at(simplified, inputs, precision), target).list();
}

}  // namespace netlift::latency
