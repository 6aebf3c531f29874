#include "read/tensorflow/graphs.h"
#include "support/cases.h"

namespace netlift {
namespace {

using namespace test;

Model model_of_text(const std::string& graph, const Limits& limits = {}) {
  return Model::from_bytes(std::as_bytes(std::span(graph)), {.limits = limits});
}

std::string filled(std::string_view name, std::int64_t rows, std::int64_t columns) {
  return constant(name, text("dtype: DT_FLOAT tensor_shape { dim { size: ", rows,
                             " } dim { size: ", columns, " } } float_val: 1"));
}

// Functions f0 to f<depth>, of which each calls the next twice.
std::string doubling_calls(int depth) {
  const auto call = [](std::string_view name, int callee, std::string_view input) {
    return text("node_def { name: '", name, "' op: 'f", callee, "' input: '", input, "' } ");
  };
  std::string graph = placeholder("x") + node("y", "f0", {"x"}) + "library { ";
  for (int index = 0; index <= depth; ++index) {
    graph +=
        text("function { signature { name: 'f", index,
             "' input_arg { name: 'x' type: DT_FLOAT } output_arg { name: 'y' type: DT_FLOAT } } ",
             index < depth ? call("a", index + 1, "x") + call("b", index + 1, "a:y:0")
                           : "node_def { name: 'b' op: 'Neg' input: 'x' } ",
             "ret { key: 'y' value: 'b:y:0' } } ");
  }
  return graph + "}";
}

void run_fixture(const std::string& name, const Limits& limits, bool reference) {
  Case fixture = read_case(name);
  fixture.options.limits = limits;
  Session session(Model::load(fixture.model, fixture.options),
                  {.threads = 1, .reference = reference});
  session.run(fixture.calls[0].inputs);
}

TEST(Limits, AreSetByName) {
  Limits limits;
  limits.set("memory", 5);
  EXPECT_EQ(limits.memory, 5);
  EXPECT_REFUSED(limits.set("memroy", 5), "did you mean \"memory\"");
  EXPECT_REFUSED(limits.set("nodes", 0), "must be above 0");
  EXPECT_REFUSED(limits.set("nesting", 1'000'000), "at most 256");
}

TEST(Limits, StopFunctionsThatInlineWithoutBound) {
  EXPECT_REFUSED(model_of_text(doubling_calls(50), {.nodes = 2000}),
                 "nodes is past the limit of 2000; raise it with options.limits.nodes = N");
  // The file holds 103 nodes and 51 arguments.
  EXPECT_REFUSED(model_of_text(doubling_calls(50)), "more than 107700 nodes");
  EXPECT_REFUSED(
      model_of_text(doubling_calls(50), {.nodes = 1'010'000}),
      "more than 108700 nodes, the most for a file of its size; raise it with options.limits");
  EXPECT_REFUSED(model_of_text(doubling_calls(5), {.nesting = 3}), "options.limits.nesting = N");
  const Model model = model_of_text(doubling_calls(5), {.nodes = 200});
  EXPECT_TRUE(agrees(Session(model).run(floats({1}, {3}))["y"], floats({1}, {3})));
}

TEST(Limits, RefuseATensorThatAFewBytesDeclare) {
  const Model model = model_of_text(filled("c", 50'000, 50'000) + node("y", "Neg", {"c"}));
  EXPECT_REFUSED(
      Session(model).run(std::span<const Tensor>()),
      "[50000, 50000] is past the limit of 4 GiB; raise it with options.limits.tensor = SIZE");
}

TEST(Limits, RefuseWorkOnConstantsBeforeItStarts) {
  const auto squared = [](std::int64_t size) {
    return filled("c", size, size) + node("y", "MatMul", {"c", "c"});
  };
  EXPECT_REFUSED(Session{model_of_text(squared(1600))}, "options.limits.folding = N");
  EXPECT_REFUSED(Session{model_of_text(squared(10), {.folding = 1000})},
                 "options.limits.folding = N");
  EXPECT_THAT(model_of_text(squared(10), {.folding = 1100}).unsupported(), ::testing::IsEmpty());
}

TEST(Limits, CountWhatAnArchiveUnpacksTo) {
  EXPECT_REFUSED(run_fixture("keras/k3-sequential-archive", {.file = 1000}, false),
                 "past the limit of 1000 bytes; raise it with options.limits.file = SIZE");
}

TEST(Limits, StopLoopsInFastAndReferenceSessions) {
  for (const bool reference : {false, true}) {
    EXPECT_REFUSED(run_fixture("onnx/loop", {.rounds = 1}, reference), "options.limits.rounds = N");
    run_fixture("onnx/loop", {.rounds = 100}, reference);
  }
}

TEST(Limits, BoundEachRunsMemoryAndLeaveTheSessionUsable) {
  const std::string graph = placeholder("x") + node("a", "Exp", {"x"}) + node("b", "Neg", {"a"}) +
                            node("c", "Neg", {"b"}) + node("y", "Neg", {"c"});
  for (const bool reference : {false, true}) {
    Session session(model_of_text(graph, {.memory = 1 << 20}), {.reference = reference});
    EXPECT_REFUSED(session.run(Tensor(DType::float32, {1 << 19})),
                   "past the limit of 1 MiB; raise it with options.limits.memory = SIZE");
    // Two of these fit, and what is freed no longer counts.
    for (int run = 0; run < 3; ++run) {
      EXPECT_EQ(session.run(Tensor(DType::float32, {100'000}))["y"].values<float>()[0], -1);
    }
  }
}

}  // namespace
}  // namespace netlift
