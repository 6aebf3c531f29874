// Every fixture of every format, run every way and compared with its framework's outputs.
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
    for (const Call& call : case_.calls) {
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

INSTANTIATE_TEST_SUITE_P(, Fixture, ::testing::ValuesIn(case_names()), [](const auto& tested) {
  std::string name = tested.param;
  std::ranges::replace_if(
      name, [](unsigned char letter) { return !std::isalnum(letter); }, '_');
  return name;
});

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

// The buffers start off every vector's boundary, and have an element on each side that must stay.
TEST_P(Fixture, WritesExactlyItsOutputsIntoTheCallersBuffers) {
  constexpr std::byte mark{0x5A};
  const Call& call = case_.calls[0];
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

TEST_P(Fixture, AllocatesNothingOnARepeatRun) {
  Session session(load(), {.threads = 2});
  std::vector<NamedTensor> by_name;
  std::vector<Tensor> in_order;
  for (const TensorInfo& input : session.model().inputs()) {
    const auto given = std::ranges::find(case_.calls[0].inputs, input.name, &NamedTensor::name);
    ASSERT_NE(given, case_.calls[0].inputs.end());
    in_order.push_back(given->tensor.cast(input.dtype));
    by_name.push_back({input.name, in_order.back()});
  }
  EXPECT_GT(allocations_in([&] { session.run(by_name); }), 0);
  const auto allocates = ::testing::MatchesRegex(
      "reference (TopK|Detections|NonZero|Unique|Fourier|Recurrent|If|While|List.*|Deferred|"
      "MatrixFunction|Solve|ScatterND|CtcLoss)");
  for (const LayerTime& layer : session.profile(by_name)) {
    for (const std::string& kernel : layer.kernels) {
      if (::testing::Value(kernel, allocates)) {
        GTEST_SKIP() << kernel << " allocates, as docs/library.md says";
      }
    }
  }
  EXPECT_EQ(allocations_in([&] { session.run(by_name); }), 0);
  EXPECT_EQ(allocations_in([&] { session.run(in_order); }), 0);
  std::vector<Tensor> buffers;
  for (const NamedTensor& output : session.run(in_order)) buffers.push_back(output.tensor.clone());
  EXPECT_EQ(allocations_in([&] { session.run_into(in_order, buffers); }), 0);
}

TEST_P(Fixture, AcceptsItsOwnRandomInputs) {
  if (::testing::Value(GetParam(),
                       ::testing::MatchesRegex("tensorflow/(binary|dropout-v.|signals)"))) {
    GTEST_SKIP() << "an input is a divisor, a keep probability or a sample rate";
  }
  if (::testing::Value(GetParam(),
                       ::testing::MatchesRegex("paddle3-calls/json-(matrices|regions|sampling)"))) {
    GTEST_SKIP() << "an input is a positive definite matrix, a count of boxes or a scale";
  }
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
