// The stages for the nodes that stand between segments.

#include <algorithm>
#include <chrono>
#include <map>

#include "base/fail.h"
#include "eval/control_flow.h"
#include "graph/infer.h"
#include "ops/control_flow.h"
#include "ops/lists.h"
#include "ops/slice.h"
#include "runtime/description.h"
#include "runtime/output_buffer.h"
#include "runtime/stage.h"

namespace netlift::runtime {
namespace {

// Names the node in whatever its stage throws.
class NodeStage : public Stage {
 public:
  explicit NodeStage(const Node& node) : node_(node) {}

  void run(std::span<const Tensor> inputs, std::span<Tensor> outputs, Profile* profile) final {
    try {
      run_node(inputs, outputs, profile);
    } catch (const Error& error) {
      fail(node_, ": ", error);
    }
  }

 protected:
  virtual void run_node(std::span<const Tensor> inputs, std::span<Tensor> outputs,
                        Profile* profile) = 0;

  const Node& node_;
};

// A node that is one step of a profile.
class StepStage : public NodeStage {
 public:
  StepStage(const Node& node, Description description)
      : NodeStage(node), description_(std::move(description)) {}

  void trim() override {}

 protected:
  virtual void compute(std::span<const Tensor> inputs, std::span<Tensor> outputs) = 0;

 private:
  void run_node(std::span<const Tensor> inputs, std::span<Tensor> outputs, Profile* profile) final {
    if (profile == nullptr) return compute(inputs, outputs);
    const auto start = std::chrono::steady_clock::now();
    compute(inputs, outputs);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    profile->push_back({node_.origin, title_of(description_), time.count()});
  }

  Description description_;
};

// The operator's reference code allocates its own results.
class ReferenceStage final : public StepStage {
 public:
  explicit ReferenceStage(const Node& node)
      : StepStage(node, {Kernel::reference, std::string(node.op.name())}) {}

 private:
  void compute(std::span<const Tensor> inputs, std::span<Tensor> outputs) override {
    std::ranges::move(run_op(node_.op, inputs), outputs.begin());
    // The reference code of a reshape gives a view of its input.
    if (node_.op.traits().reshapes) outputs[0] = outputs[0].clone();
  }
};

// For an operator that makes a list.
template <class ListOp>
class ListStage final : public StepStage {
 public:
  ListStage(const Node& node, const StageContext& context)
      : StepStage(node, {Kernel::copy}),
        op_(*node.op.as<ListOp>()),
        pool_(context.workspace.lists) {}

 private:
  void compute(std::span<const Tensor> inputs, std::span<Tensor> outputs) override {
    outputs[0] = op_.make(inputs, pool_);
  }

  const ListOp& op_;
  ListPool& pool_;
};

// For an operator that copies elements out of a list or a tensor, and can tell how many.
template <class CopyOp>
class CopyStage final : public StepStage {
 public:
  CopyStage(const Node& node, DType dtype)
      : StepStage(node, {Kernel::copy}), op_(*node.op.as<CopyOp>()), dtype_(dtype) {}

  void trim() override { buffer_.trim(); }

 private:
  void compute(std::span<const Tensor> inputs, std::span<Tensor> outputs) override {
    outputs[0] = buffer_.take(dtype_, op_.result_sizes(inputs));
    if (outputs[0].size() > 0) op_.run(inputs, outputs);
  }

  const CopyOp& op_;
  DType dtype_;
  OutputBuffer buffer_;
};

class IfStage final : public NodeStage {
 public:
  IfStage(const Node& node, const ops::If& op, const StageContext& context)
      : NodeStage(node), op_(op), context_(context) {}

  void trim() override {
    if (then_stage_) then_stage_->trim();
    if (else_stage_) else_stage_->trim();
  }

 private:
  void run_node(std::span<const Tensor> inputs, std::span<Tensor> outputs,
                Profile* profile) override {
    const bool takes_then = condition_holds(inputs[0]);
    // A branch that is never taken costs nothing: its weights are not even packed.
    std::unique_ptr<Stage>& branch = takes_then ? then_stage_ : else_stage_;
    if (!branch) branch = make_stage(takes_then ? op_.then_branch : op_.else_branch, context_);
    branch->run(inputs.subspan(1), outputs, profile);
  }

  const ops::If& op_;
  StageContext context_;
  std::unique_ptr<Stage> then_stage_;
  std::unique_ptr<Stage> else_stage_;
};

// Adds up the times from `first` on that belong to the same layer and kernel, so that a profile
// does not grow with the rounds of a loop.
void merge_repeats(Profile& profile, std::size_t first) {
  std::map<std::pair<const Origin*, std::string>, std::size_t> places;
  std::size_t end = first;
  for (std::size_t index = first; index < profile.size(); ++index) {
    const StepTime time = profile[index];
    const auto [place, is_new] = places.try_emplace({time.origin.get(), time.kernel}, end);
    if (is_new) {
      profile[end++] = time;
    } else {
      profile[place->second].milliseconds += time.milliseconds;
    }
  }
  profile.resize(end);
}

class WhileStage final : public NodeStage {
 public:
  WhileStage(const Node& node, const ops::While& op, const StageContext& context)
      : NodeStage(node),
        op_(op),
        condition_(make_stage(op.condition, context)),
        body_(make_stage(op.body, context)),
        next_(node.outputs.size()),
        results_(node.outputs.size()) {}

  void trim() override {
    condition_->trim();
    body_->trim();
    std::ranges::for_each(results_, &OutputBuffer::trim);
  }

 private:
  bool goes_on(Profile* profile) {
    Tensor condition;
    condition_->run(operands_, {&condition, 1}, profile);
    return condition_holds(condition);
  }

  void run_node(std::span<const Tensor> inputs, std::span<Tensor> outputs,
                Profile* profile) override {
    // A failed run must not keep the caller's tensors either.
    const auto let_go = [](WhileStage* stage) {
      stage->operands_.clear();
      std::ranges::fill(stage->next_, Tensor());
    };
    const std::unique_ptr<WhileStage, decltype(let_go)> guard(this, let_go);

    check_round_count(op_, inputs);
    operands_.assign(inputs.begin(), inputs.end());
    const std::size_t first_time = profile != nullptr ? profile->size() : 0;
    while (goes_on(profile)) {
      start_round();
      body_->run(operands_, next_, profile);
      carry_over(op_, next_, operands_);
      if (profile != nullptr) merge_repeats(*profile, first_time);
    }
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      const Tensor& result = operands_[index];
      outputs[index] = result.dtype() == DType::list ? result : results_[index].copy_of(result);
    }
  }

  const ops::While& op_;
  std::unique_ptr<Stage> condition_;
  std::unique_ptr<Stage> body_;
  std::vector<Tensor> operands_;
  std::vector<Tensor> next_;
  // The results are copied out of the body's buffers, both of which the next run's rounds need.
  std::vector<OutputBuffer> results_;
};

// The stage of this kind for the node, or null if its operator is none of `Ops`.
template <template <class> class Kind, class... Ops>
std::unique_ptr<Stage> stage_for_any_of(const Node& node, const auto& argument) {
  std::unique_ptr<Stage> stage;
  const auto try_op = [&]<class T>(const T* op) {
    if (op != nullptr) stage = std::make_unique<Kind<T>>(node, argument);
  };
  (try_op(node.op.as<Ops>()), ...);
  return stage;
}

}  // namespace

std::unique_ptr<Stage> make_node_stage(const Graph& graph, const Node& node,
                                       const StageContext& context) {
  using namespace ops;
  if (const auto* op = node.op.as<If>()) return std::make_unique<IfStage>(node, *op, context);
  if (const auto* op = node.op.as<While>()) {
    StageContext inner = context;
    inner.is_in_loop = true;
    return std::make_unique<WhileStage>(node, *op, inner);
  }
  if (auto stage = stage_for_any_of<ListStage, ListCreate, ListFromTensor, ListSet, ListSplice>(
          node, context)) {
    return stage;
  }
  if (auto stage = stage_for_any_of<CopyStage, ListGet, ListJoin, ListLength, Slice>(
          node, graph.dtype(node.outputs[0]))) {
    return stage;
  }
  return std::make_unique<ReferenceStage>(node);
}

}  // namespace netlift::runtime
