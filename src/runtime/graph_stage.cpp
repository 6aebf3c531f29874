#include <algorithm>

#include "runtime/output_buffer.h"
#include "runtime/segments.h"
#include "runtime/stage.h"

namespace netlift::runtime {
namespace {

// Each specialisation for ranks copies the rest of the graph, so a long chain of them must end.
constexpr int most_rank_stages = 16;

bool has_unranked_input(const Graph& graph, const Part& part) {
  return std::ranges::any_of(part.inputs, [&](Value input) {
    return input && graph.dtype(input) != DType::list && !graph.shape(input).is_ranked();
  });
}

// Runs a graph of several parts, one after another, and passes tensors between them.
class GraphStage final : public Stage {
 public:
  GraphStage(Subgraph graph, const std::vector<Part>& parts, const StageContext& context)
      : graph_(std::move(graph)), context_(context), tensors_(graph_->value_count()) {
    for (auto part = parts.begin(); part != parts.end(); ++part) {
      if (context.rank_stages < most_rank_stages && has_unranked_input(*graph_, *part)) {
        members_.push_back(
            {.part = join_last_parts(*graph_, {part, parts.end()}), .waits_for_ranks = true});
        break;
      }
      members_.push_back({*part});
    }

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

  void trim() override {
    for (const Member& member : members_) {
      if (member.stage) member.stage->trim();
    }
    for (const auto& copy : copies_) {
      if (copy) copy->trim();
    }
  }

 private:
  struct Member {
    Part part;
    // True if the part is all the rest of the graph, from the first that reads an unknown rank.
    bool waits_for_ranks = false;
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
    if (!member.stage) member.stage = stage_for(member);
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

  std::unique_ptr<Stage> stage_for(const Member& member) const {
    const Part& part = member.part;
    if (!part.is_segment && !member.waits_for_ranks)
      return make_node_stage(*graph_, *part.nodes[0], context_);
    auto excerpt =
        std::make_shared<const Graph>(graph_->excerpt(part.nodes, part.inputs, part.outputs));
    return member.waits_for_ranks ? make_rank_stage(std::move(excerpt), context_)
                                  : make_segment_stage(std::move(excerpt), context_);
  }

  Subgraph graph_;
  StageContext context_;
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

std::unique_ptr<Stage> make_stage(Subgraph graph, const StageContext& context) {
  const std::vector<Part> parts = cut_into_parts(*graph, context.is_in_loop);
  // A segment is planned anew whenever any input's shape changes, so it must not be given inputs
  // that it does not read. A loop's condition has many.
  const bool is_one_segment = parts.size() == 1 && parts[0].is_segment &&
                              !has_unranked_input(*graph, parts[0]) &&
                              parts[0].inputs.size() == graph->inputs().size();
  if (is_one_segment) return make_segment_stage(std::move(graph), context);
  return std::make_unique<GraphStage>(std::move(graph), parts, context);
}

}  // namespace netlift::runtime
