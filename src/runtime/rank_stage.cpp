#include <algorithm>

#include "graph/rewrite.h"
#include "passes/simplify.h"
#include "runtime/recent_cache.h"
#include "runtime/stage.h"

namespace netlift::runtime {
namespace {

// Keeps a copy of a graph for each combination of its inputs' ranks, in which the sizes are still
// free. Steps can then be chosen once for all shapes, and an If on a rank disappears.
//
// PyTorch exports `squeeze` as an If whose branches differ in rank, so this is a common case.
class RankStage final : public Stage {
 public:
  RankStage(Subgraph graph, const StageContext& context)
      : graph_(std::move(graph)), context_(context) {
    ++context_.rank_stages;
  }

  void run(std::span<const Tensor> inputs, std::span<Tensor> outputs, Profile* profile) override {
    const auto fits = [&](const Variant& variant) {
      return std::ranges::equal(variant.ranks, inputs, {}, {}, &Tensor::rank);
    };
    variants_.find_or_add(fits, [&] { return make_variant(inputs); })
        .stage->run(inputs, outputs, profile);
  }

  void trim() override {
    for (const Variant& variant : variants_.items()) variant.stage->trim();
  }

 private:
  struct Variant {
    std::vector<int> ranks;
    std::unique_ptr<Stage> stage;
  };

  Variant make_variant(std::span<const Tensor> inputs) const {
    Variant variant;
    Graph graph;
    std::vector<Value> operands;
    for (const Port& port : graph_->inputs()) {
      const Tensor& input = inputs[operands.size()];
      const Shape& declared = graph_->shape(port.value);
      // The symbols of the outer graph could clash with those that this one makes up.
      const Shape shape = declared.is_ranked() || input.dtype() == DType::list
                              ? declared.without_symbols()
                              : Shape::unknown(input.rank());
      operands.push_back(graph.add_input(text("operand", operands.size()), input.dtype(), shape));
      variant.ranks.push_back(input.rank());
    }
    for (const Value result : splice(graph, *graph_, operands)) graph.add_output("result", result);
    variant.stage = make_stage(std::make_shared<const Graph>(prepare_to_run(graph)), context_);
    return variant;
  }

  Subgraph graph_;
  StageContext context_;
  RecentCache<Variant> variants_;
};

}  // namespace

std::unique_ptr<Stage> make_rank_stage(Subgraph graph, const StageContext& context) {
  return std::make_unique<RankStage>(std::move(graph), context);
}

}  // namespace netlift::runtime
