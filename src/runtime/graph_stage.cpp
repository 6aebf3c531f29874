#include <algorithm>

#include "runtime/output_buffer.h"
#include "runtime/segments.h"
#include "runtime/stage.h"

namespace netlift::runtime {
namespace {

// Runs a graph of several parts, one after another, and passes tensors between them.
class GraphStage final : public Stage {
 public:
  GraphStage(Subgraph graph, std::vector<Part> parts, Backend& backend)
      : graph_(std::move(graph)), backend_(backend), tensors_(graph_->value_count()) {
    for (Part& part : parts) members_.push_back({std::move(part)});

    std::vector<bool> is_needed_later(tensors_.size());
    for (const Port& output : graph_->outputs()) {
      const bool is_repeated = is_needed_later[output.value.index];
      is_needed_later[output.value.index] = true;
      const bool is_borrowed = is_repeated || graph_->producer(output.value) == nullptr;
      // A list never changes, so it can be shared.
      const bool must_copy = is_borrowed && graph_->dtype(output.value) != DType::list;
      copies_.push_back(must_copy ? std::make_unique<OutputBuffer>() : nullptr);
    }
    for (auto member = members_.rbegin(); member != members_.rend(); ++member) {
      for (const auto* values : {&member->part.outputs, &member->part.inputs}) {
        for (const Value value : *values) {
          if (!value || is_needed_later[value.index]) continue;
          is_needed_later[value.index] = true;
          if (!is_constant(value)) member->last_uses.push_back(value);
        }
      }
    }
  }

  void run(std::span<const Tensor> inputs, std::span<Tensor> outputs, Profile* profile) override {
    try {
      run_members(inputs, outputs, profile);
    } catch (...) {
      std::ranges::fill(tensors_, Tensor());
      operands_.clear();
      results_.clear();
      throw;
    }
    for (const Port& input : graph_->inputs()) tensors_[input.value.index] = {};
    for (const Port& output : graph_->outputs()) {
      if (!is_constant(output.value)) tensors_[output.value.index] = {};
    }
  }

 private:
  struct Member {
    Part part;
    // It is made when a run first reaches it.
    std::unique_ptr<Stage> stage;
    // The tensors that nothing needs after this part. Letting go of one frees its buffer for reuse.
    std::vector<Value> last_uses;
  };

  bool is_constant(Value value) const {
    return graph_->producer(value) == nullptr && graph_->fact(value).constant;
  }

  Tensor tensor_of(Value value) {
    if (!value) return {};
    Tensor& tensor = tensors_[value.index];
    if (!tensor) tensor = graph_->fact(value).constant.tensor();
    return tensor;
  }

  void run_members(std::span<const Tensor> inputs, std::span<Tensor> outputs, Profile* profile) {
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      tensors_[graph_->inputs()[index].value.index] = inputs[index];
    }
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      // An offer of memory is passed on to the part that makes the output.
      if (outputs[index] && !copies_[index]) {
        tensors_[graph_->outputs()[index].value.index] = outputs[index];
      }
    }
    for (std::size_t index = 0; index < members_.size(); ++index) {
      const std::size_t first_time = profile != nullptr ? profile->size() : 0;
      run_member(members_[index], profile);
      if (profile == nullptr) continue;
      for (StepTime& time : std::span(*profile).subspan(first_time)) time.part = index;
    }
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      const Tensor result = tensor_of(graph_->outputs()[index].value);
      outputs[index] = copies_[index] ? copies_[index]->copy_of(result) : result;
    }
  }

  void run_member(Member& member, Profile* profile) {
    const Part& part = member.part;
    if (!member.stage) member.stage = stage_for(part);
    for (const Value input : part.inputs) operands_.push_back(tensor_of(input));
    for (const Value output : part.outputs) results_.push_back(std::move(tensors_[output.index]));
    member.stage->run(operands_, results_, profile);
    for (std::size_t index = 0; index < results_.size(); ++index) {
      tensors_[part.outputs[index].index] = std::move(results_[index]);
    }
    operands_.clear();
    results_.clear();
    for (const Value value : member.last_uses) tensors_[value.index] = {};
  }

  std::unique_ptr<Stage> stage_for(const Part& part) const {
    if (!part.is_segment) return make_node_stage(*part.nodes[0], backend_);
    return make_segment_stage(
        std::make_shared<const Graph>(graph_->excerpt(part.nodes, part.inputs, part.outputs)),
        backend_);
  }

  Subgraph graph_;
  Backend& backend_;
  std::vector<Member> members_;
  // By value. Between runs only constants are held.
  std::vector<Tensor> tensors_;
  // For each output that is an input, a constant or an earlier output, the buffer for its copy.
  std::vector<std::unique_ptr<OutputBuffer>> copies_;
  // Those of the running part. They are members so that their memory is kept.
  std::vector<Tensor> operands_;
  std::vector<Tensor> results_;
};

}  // namespace

std::unique_ptr<Stage> make_stage(Subgraph graph, Backend& backend) {
  std::vector<Part> parts = cut_into_parts(*graph);
  const bool takes_lists = std::ranges::any_of(
      graph->inputs(), [&](const Port& input) { return graph->dtype(input.value) == DType::list; });
  if (parts.size() == 1 && parts[0].is_segment && !takes_lists) {
    return make_segment_stage(std::move(graph), backend);
  }
  return std::make_unique<GraphStage>(std::move(graph), std::move(parts), backend);
}

}  // namespace netlift::runtime
