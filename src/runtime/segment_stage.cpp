#include <algorithm>
#include <optional>

#include "compose/deferred.h"
#include "eval/evaluate.h"
#include "graph/rewrite.h"
#include "ops/concat.h"
#include "passes/simplify.h"
#include "runtime/output_buffer.h"
#include "runtime/recent_cache.h"
#include "runtime/stage.h"
#include "tensor/extents.h"

namespace netlift::runtime {
namespace {

bool has_only_ranked_values(const Graph& segment) {
  const auto is_ranked = [&](Value value) { return !value || segment.shape(value).is_ranked(); };
  return std::ranges::all_of(segment.nodes(), [&](const Node& node) {
    return std::ranges::all_of(node.inputs, is_ranked) &&
           std::ranges::all_of(node.outputs, is_ranked);
  });
}

bool has_deferred_nodes(const Graph& segment) {
  return std::ranges::any_of(
      segment.nodes(), [](const Node& node) { return node.op.as<ops::Deferred>() != nullptr; });
}

// An output that a Concat makes by adding to one of the segment's inputs.
struct Append {
  std::size_t input;
  std::int64_t axis;
};

std::optional<Append> append_that_makes(const Graph& segment, Value output) {
  const Node* node = segment.producer(output);
  const auto* concat = node != nullptr ? node->op.as<ops::Concat>() : nullptr;
  if (concat == nullptr) return std::nullopt;
  const auto input = std::ranges::find(segment.inputs(), node->inputs[0], &Port::value);
  if (input == segment.inputs().end()) return std::nullopt;
  return Append{static_cast<std::size_t>(input - segment.inputs().begin()), concat->axis};
}

// The last resort, for a segment that cannot be planned although all its inputs are fixed.
class InterpreterStage final : public Stage {
 public:
  explicit InterpreterStage(Subgraph graph) : graph_(std::move(graph)) {}

  void run(std::span<const Tensor> inputs, std::span<Tensor> outputs,
           Profile* /*profile*/) override {
    std::ranges::transform(evaluate(*graph_, inputs), outputs.begin(), &Tensor::clone);
  }

  void trim() override {}

 private:
  Subgraph graph_;
};

// Keeps what is needed to run a segment at each of its latest sets of shapes.
//
// Usually that is a plan of the steps that were chosen once for all shapes. Where those cannot be
// chosen, or do not suit some shapes, it is a copy of the segment that is specialised for them.
// That takes far longer to make, but leaves no free size to guess about.
class SegmentStage final : public Stage {
 public:
  SegmentStage(Subgraph segment, const StageContext& context)
      : graph_(std::move(segment)),
        context_(context),
        solver_(*graph_),
        buffers_(graph_->outputs().size()) {
    for (const Port& output : graph_->outputs()) {
      appends_.push_back(append_that_makes(*graph_, output.value));
    }
    // Specialising may replace a Deferred by nodes that have kernels.
    if (has_only_ranked_values(*graph_) && (is_specialized() || !has_deferred_nodes(*graph_))) {
      planner_ = context.workspace.backend->choose_steps(*graph_, solver_);
    }
  }

  void run(std::span<const Tensor> inputs, std::span<Tensor> outputs, Profile* profile) override {
    const Variant& variant = variants_.find_or_add(
        [&](const Variant& known) { return solver_.fits(*known.shapes, inputs); },
        [&] { return make_variant(inputs); });
    if (!variant.plan) return variant.specialized->run(inputs, outputs, profile);
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      const Value value = graph_->outputs()[index].value;
      const Sizes& sizes = (*variant.shapes)[value];
      if (outputs[index] && outputs[index].shape() == sizes) continue;
      const Tensor* prefix = prefix_to_extend(index, inputs, sizes);
      outputs[index] = prefix != nullptr
                           ? buffers_[index].take_longer(*prefix, sizes)
                           : buffers_[index].take(variant.shapes->fact(value).dtype, sizes);
    }
    variant.plan->run(inputs, outputs, profile);
  }

  void trim() override {
    std::ranges::for_each(buffers_, &OutputBuffer::trim);
    for (const Variant& variant : variants_.items()) {
      if (variant.specialized) variant.specialized->trim();
    }
  }

 private:
  struct Variant {
    // Without a plan, only those of the inputs.
    std::shared_ptr<const Shapes> shapes;
    std::unique_ptr<Plan> plan;
    std::unique_ptr<Stage> specialized;
  };

  bool is_specialized() const {
    return std::ranges::all_of(graph_->inputs(), [&](const Port& input) {
      return solver_.fixed_shapes().has(input.value);
    });
  }

  // The input with whose elements an output of these sizes starts, if the two may share memory.
  const Tensor* prefix_to_extend(std::size_t output, std::span<const Tensor> inputs,
                                 const Sizes& sizes) const {
    const std::optional<Append>& append = appends_[output];
    if (!append) return nullptr;
    const Tensor& prefix = inputs[append->input];
    if (split_at(sizes, resolve_axis(append->axis, prefix.rank())).outer != 1) return nullptr;
    // A caller who feeds an output back by hand may write to it later.
    const bool is_callers = std::ranges::any_of(context_.workspace.given, [&](const Tensor& given) {
      return given.bytes().data() == prefix.bytes().data();
    });
    return is_callers ? nullptr : &prefix;
  }

  Variant make_variant(std::span<const Tensor> inputs) {
    if (planner_) {
      const auto latest = std::ranges::find_if(
          variants_.items(), [](const Variant& variant) { return variant.plan != nullptr; });
      const bool is_first = latest == variants_.items().end();
      if (auto solved =
              solver_.solve(inputs, is_first ? solver_.fixed_shapes() : *latest->shapes)) {
        const auto shapes = std::make_shared<const Shapes>(std::move(*solved));
        if (auto plan = planner_->plan(shapes, is_first ? nullptr : latest->plan.get())) {
          return {shapes, std::move(plan)};
        }
      }
    }
    const auto shapes =
        std::make_shared<const Shapes>(solver_.of_inputs(inputs, solver_.fixed_shapes()));
    if (is_specialized()) return {shapes, nullptr, std::make_unique<InterpreterStage>(graph_)};
    return {shapes, nullptr, make_stage(specialized_for(*shapes), context_)};
  }

  // The segment with these inputs' shapes, and with constants for the inputs that decide shapes.
  Subgraph specialized_for(const Shapes& shapes) const {
    Graph graph;
    std::vector<Value> operands;
    for (const auto& [name, value] : graph_->inputs()) {
      const Fact& fact = shapes.fact(value);
      const Value input = graph.add_input(name, fact.dtype, fact.shape);
      operands.push_back(fact.constant ? graph.add_constant(fact.constant) : input);
    }
    const std::vector<Value> results = splice(graph, *graph_, operands);
    for (std::size_t index = 0; index < results.size(); ++index) {
      graph.add_output(graph_->outputs()[index].name, results[index]);
    }
    return std::make_shared<const Graph>(prepare_to_run(graph));
  }

  Subgraph graph_;
  StageContext context_;
  ShapeSolver solver_;
  // Null if steps cannot be chosen before the shapes are known.
  std::unique_ptr<Planner> planner_;
  // For each output.
  std::vector<OutputBuffer> buffers_;
  std::vector<std::optional<Append>> appends_;
  // A plan holds no weights and no tensors, and shares most of its steps with the others.
  RecentCache<Variant> variants_;
};

}  // namespace

std::unique_ptr<Stage> make_segment_stage(Subgraph segment, const StageContext& context) {
  return std::make_unique<SegmentStage>(std::move(segment), context);
}

}  // namespace netlift::runtime
