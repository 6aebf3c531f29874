// Every fixture of every format, run every way and compared with its framework's outputs.
#include <set>
#include <thread>

#include "support/allocations.h"
#include "support/cases.h"
#include "support/instruction_sets.h"
#include "support/tensors.h"

namespace netlift {
namespace {

using namespace test;

class Fixture : public ::testing::TestWithParam<std::string> {
 protected:
  Model load() const { return Model::load(case_.model, case_.options); }

  void expect_framework_outputs(Session session) const {
    for (const RecordedRun& call : case_.calls) {
      if (call.follows_reset) session.reset();
      const Results results = session.run(call.inputs);
      ASSERT_EQ(results.size(), call.outputs.size());
      for (std::size_t index = 0; index < results.size(); ++index) {
        const auto& [name, expected] = call.outputs[index];
        EXPECT_EQ(results.begin()[index].name, name);
        EXPECT_TRUE(agrees(results[index], expected, case_.tolerance)) << name;
      }
    }
  }

  const Case case_ = read_case(GetParam());
};

std::string test_name_of(const ::testing::TestParamInfo<std::string>& tested) {
  std::string name = tested.param;
  std::ranges::replace_if(
      name, [](unsigned char letter) { return !std::isalnum(letter); }, '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(, Fixture, ::testing::ValuesIn(case_names()), test_name_of);

TEST_P(Fixture, AgreesOnTheReferenceCode) {
  const Model model = load();
  EXPECT_THAT(model.format(), ::testing::MatchesRegex("[a-z0-9]+"));
  expect_framework_outputs(Session(model, {.reference = true}));
}

TEST_P(Fixture, AgreesOnEachInstructionSetAndThreadCount) {
  on_each_instruction_set([&] {
    const Model model = load();
    for (const int threads : {1, 3}) {
      SCOPED_TRACE(std::to_string(threads) + " threads");
      expect_framework_outputs(Session(model, {.threads = threads}));
    }
  });
}

TEST_P(Fixture, AgreesInSessionsThatShareTheModel) {
  const Model model = load();
  const auto run = [&] {
    EXPECT_NO_THROW(expect_framework_outputs(Session(model, {.threads = 1})));
  };
  const std::jthread first(run);
  const std::jthread second(run);
}

TEST_P(Fixture, AgreesFromMemoryThatIsThenOverwritten) {
  const ModelFiles read = load().read_files();
  ModelFiles files = read;
  std::vector<std::vector<std::byte>> copies;
  for (auto& [name, content] : files.contents) {
    content = {copies.emplace_back(content.bytes.begin(), content.bytes.end())};
  }
  LoadOptions options = case_.options;
  options.weights.clear();
  const Model model = Model::from_files(files, options);
  for (std::vector<std::byte>& copy : copies) std::ranges::fill(copy, std::byte{0xFF});
  EXPECT_EQ(model.json(), load().json());
  expect_framework_outputs(Session(model, {.threads = 1}));
}

// Each buffer is misaligned for SIMD, and has a guard element on each side that must not change.
TEST_P(Fixture, WritesExactlyItsOutputsIntoTheCallersBuffers) {
  constexpr std::byte mark{0x5A};
  const RecordedRun& call = case_.calls[0];
  Session session(load(), {.threads = 2});
  std::vector<Tensor> inputs;
  for (const TensorInfo& input : session.model().inputs()) {
    inputs.push_back(std::ranges::find(call.inputs, input.name, &NamedTensor::name)->tensor);
  }
  std::vector<Tensor> padded;
  std::vector<Tensor> buffers;
  for (const auto& [name, expected] : call.outputs) {
    Tensor& memory = padded.emplace_back(expected.dtype(), Sizes{expected.size() + 2});
    std::ranges::fill(memory.bytes(), mark);
    buffers.push_back(Tensor::view(expected.dtype(), expected.shape(),
                                   memory.bytes().data() + size_of(expected.dtype())));
  }
  session.run_into(inputs, buffers);
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    EXPECT_TRUE(agrees(buffers[index], call.outputs[index].tensor, case_.tolerance));
    const std::size_t margin = size_of(buffers[index].dtype());
    EXPECT_EQ(std::ranges::count(padded[index].bytes().first(margin), mark), margin);
    EXPECT_EQ(std::ranges::count(padded[index].bytes().last(margin), mark), margin);
  }
}

// True if the run uses one of the kernels that docs/library.md lists as allocating.
bool is_documented_to_allocate(Session& session, const std::vector<NamedTensor>& inputs) {
  const auto allocates = ::testing::MatchesRegex(
      "reference (TopK|Detections|NonZero|Unique|Recurrent|Deferred|"
      "MatrixFunction|Solve|ScatterND|CtcLoss|Suppress|Resize)");
  return std::ranges::any_of(session.profile(inputs), [&](const LayerTime& layer) {
    return ::testing::Value(layer.kernels, ::testing::Contains(allocates));
  });
}

// This is one test for all fixtures, because only planning a model tells whether the promise covers
// it, and that is too slow to do while the tests are being listed.
TEST(Fixtures, AllocateNothingOnARepeatRun) {
  const std::vector<std::string> names = case_names();
  std::size_t checked = 0;
  for (const std::string& name : names) {
    SCOPED_TRACE(name);
    const Case fixture = read_case(name);
    Session session(Model::load(fixture.model, fixture.options), {.threads = 2});
    std::vector<NamedTensor> by_name;
    std::vector<Tensor> in_order;
    for (const TensorInfo& input : session.model().inputs()) {
      const auto given = std::ranges::find(fixture.calls[0].inputs, input.name, &NamedTensor::name);
      ASSERT_NE(given, fixture.calls[0].inputs.end());
      in_order.push_back(given->tensor.cast(input.dtype));
      by_name.push_back({input.name, in_order.back()});
    }
    EXPECT_GT(allocations_in([&] { session.run(by_name); }), 0);
    if (is_documented_to_allocate(session, by_name)) continue;

    ++checked;
    EXPECT_EQ(allocations_in([&] { session.run(by_name); }), 0);
    EXPECT_EQ(allocations_in([&] { session.run(in_order); }), 0);
    std::vector<Tensor> buffers;
    for (const NamedTensor& output : session.run(in_order))
      buffers.push_back(output.tensor.clone());
    EXPECT_EQ(allocations_in([&] { session.run_into(in_order, buffers); }), 0);
  }
  EXPECT_GT(checked, names.size() * 2 / 3);
}

TEST(Fixtures, AProfileListsTheNodesInsideALoop) {
  const Case fixture = read_case("onnx/loop");
  const Model model = Model::load(fixture.model, fixture.options);
  std::set<std::string> owners;
  for (const LayerTime& time : Session(model).profile(fixture.calls[0].inputs)) {
    if (!time.owner.empty()) owners.insert(time.owner);
  }
  ASSERT_FALSE(owners.empty());
  for (const std::string& owner : owners) {
    const auto layer = std::ranges::find(model.layers(), owner, &Layer::name);
    ASSERT_NE(layer, model.layers().end());
    EXPECT_THAT(layer->type, ::testing::AnyOf("Loop", "If"));
  }
}

// Leaves out the models for which random values are not valid inputs.
std::vector<std::string> cases_that_take_any_values() {
  const std::set<std::string> constrained{
      // An input is a divisor, a keep probability or a sample rate.
      "tensorflow/binary", "tensorflow/dropout-v1", "tensorflow/dropout-v2", "tensorflow/signals",
      // An input is the length of each sequence in a cache.
      "onnx/optimised-decoder",
      // An input is a positive definite matrix, a count of boxes or a scale.
      "paddle3-calls/json-matrices", "paddle3-calls/json-regions", "paddle3-calls/json-sampling"};
  std::vector<std::string> names = case_names();
  std::erase_if(names, [&](const std::string& name) { return constrained.contains(name); });
  return names;
}

class UnconstrainedFixture : public Fixture {};

INSTANTIATE_TEST_SUITE_P(, UnconstrainedFixture, ::testing::ValuesIn(cases_that_take_any_values()),
                         test_name_of);

TEST_P(UnconstrainedFixture, AcceptsItsOwnRandomInputs) {
  Case fixed = case_;
  for (const auto& [name, tensor] : case_.calls[0].inputs)
    fixed.options.shapes[name] = tensor.shape();
  const Model model = Model::load(fixed.model, fixed.options);
  std::vector<Tensor> inputs;
  for (const TensorInfo& input : model.inputs()) inputs.push_back(model.random_input(input.name));
  const Sizes shape = Session(model, {.threads = 1}).run(inputs)[0].shape();
  const std::optional<Sizes>& known = model.outputs()[0].shape;
  const bool depends_on_data = !known || std::ranges::count(*known, free_size) > 0;
  EXPECT_TRUE(depends_on_data || shape == case_.calls[0].outputs[0].tensor.shape());
}

}  // namespace
}  // namespace netlift
