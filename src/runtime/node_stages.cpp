// The stages for the nodes that stand between segments.

#include <algorithm>
#include <chrono>
#include <map>

#include "base/fail.h"
#include "eval/control_flow.h"
#include "graph/infer.h"
#include "ops/control_flow.h"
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

// The operator's reference code allocates its own results.
class ReferenceStage final : public NodeStage {
 public:
  using NodeStage::NodeStage;

 private:
  void run_node(std::span<const Tensor> inputs, std::span<Tensor> outputs,
                Profile* profile) override {
    if (profile == nullptr) {
      std::ranges::move(run_op(node_.op, inputs), outputs.begin());
      return;
    }
    const auto start = std::chrono::steady_clock::now();
    run_node(inputs, outputs, nullptr);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    const Description description{Kernel::reference, std::string(node_.op.name())};
    profile->push_back({node_.origin, title_of(description), time.count()});
  }
};

class IfStage final : public NodeStage {
 public:
  IfStage(const Node& node, const ops::If& op, Backend& backend)
      : NodeStage(node), op_(op), backend_(backend) {}

 private:
  void run_node(std::span<const Tensor> inputs, std::span<Tensor> outputs,
                Profile* profile) override {
    const bool takes_then = condition_holds(inputs[0]);
    // A branch that is never taken costs nothing: its weights are not even packed.
    std::unique_ptr<Stage>& branch = takes_then ? then_stage_ : else_stage_;
    if (!branch) branch = make_stage(takes_then ? op_.then_branch : op_.else_branch, backend_);
    branch->run(inputs.subspan(1), outputs, profile);
  }

  const ops::If& op_;
  Backend& backend_;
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
  WhileStage(const Node& node, const ops::While& op, Backend& backend)
      : NodeStage(node),
        op_(op),
        condition_(make_stage(op.condition, backend)),
        body_(make_stage(op.body, backend)),
        next_(node.outputs.size()),
        copies_(node.outputs.size()) {}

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

    operands_.assign(inputs.begin(), inputs.end());
    const std::size_t first_time = profile != nullptr ? profile->size() : 0;
    bool has_run = false;
    for (; goes_on(profile); has_run = true) {
      start_round();
      body_->run(operands_, next_, profile);
      carry_over(op_, next_, operands_);
      if (profile != nullptr) merge_repeats(*profile, first_time);
    }
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      const Tensor& result = operands_[index];
      const bool must_copy = !has_run && result.dtype() != DType::list;
      outputs[index] = must_copy ? copies_[index].copy_of(result) : result;
    }
  }

  const ops::While& op_;
  std::unique_ptr<Stage> condition_;
  std::unique_ptr<Stage> body_;
  std::vector<Tensor> operands_;
  std::vector<Tensor> next_;
  // For the results of a loop that runs no round, which are its inputs.
  std::vector<OutputBuffer> copies_;
};

}  // namespace

std::unique_ptr<Stage> make_node_stage(const Node& node, Backend& backend) {
  if (const auto* op = node.op.as<ops::If>()) return std::make_unique<IfStage>(node, *op, backend);
  if (const auto* op = node.op.as<ops::While>()) {
    return std::make_unique<WhileStage>(node, *op, backend);
  }
  return std::make_unique<ReferenceStage>(node);
}

}  // namespace netlift::runtime
