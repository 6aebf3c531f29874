#include "runtime/weight_store.h"

#include "base/files/path.h"
#include "ops/control_flow.h"
#include "runtime/trial.h"
#include "support/scratch.h"

namespace netlift::test {
namespace {

TEST(WeightStore, PacksOnceWhatBothBranchesDeriveAlike) {
  Trial trial;
  const Constant weight = trial.random({100, 100});
  std::vector<Constant> derived;
  const auto branch = [&](double scale) {
    auto graph = std::make_shared<Graph>();
    const Wire scaled = transpose(Wire(*graph, graph->add_constant(weight)), {1, 0}) * scale;
    derived.push_back(scaled.fact().constant);
    graph->add_output("scaled", scaled.value());
    return graph;
  };
  const Wire condition = trial.input(Tensor::of<bool>({}, {true}));
  trial.output(emit(ops::If{branch(2), branch(2)}, {condition}));
  trial.output(emit(ops::If{branch(3), branch(2)}, {condition}));

  runtime::WeightStore store(trial.graph);
  int packings = 0;
  for (const Constant& constant : derived) {
    const Tensor form = store.get(constant, {"plain"}, [&](SlabAllocator* /*slabs*/) {
      ++packings;
      return constant.tensor();
    });
    EXPECT_TRUE(agrees(form, constant.tensor(), 0));
  }
  EXPECT_EQ(packings, 2);
}

TEST(WeightStore, ATiedWeightFromAFileIsInMemoryOnce) {
  const Scratch scratch;
  const files::Path path(scratch.write("table", std::string(40'000, '\0')));
  const Constant table = Constant::from_file(DType::float32, {100, 100}, path.content());
  const Tensor held = table.tensor();
  EXPECT_EQ(table.tensor().bytes().data(), held.bytes().data());
}

}  // namespace
}  // namespace netlift::test
