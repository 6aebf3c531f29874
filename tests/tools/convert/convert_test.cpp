#include <set>

#include "ops/conv.h"
#include "ops/gather_nd.h"
#include "ops/pool.h"
#include "support/cases.h"
#include "support/error_kinds.h"
#include "support/model_builder.h"
#include "support/scratch.h"
#include "support/tensors.h"
#include "tensor/random.h"

namespace netlift {
namespace {

using namespace test;
namespace fs = std::filesystem;
using LayerTypes = std::multiset<std::string>;

// The layers' types in the written file.
LayerTypes types_in(const fs::path& path) {
  LayerTypes types;
  const Model model = Model::load(path);
  for (const Layer& layer : model.layers()) types.insert(layer.type);
  return types;
}

Wire seeded_like(Wire x, Sizes shape, std::uint64_t seed = 1) {
  return x.constant(random_tensor(DType::float32, std::move(shape), seed));
}

// Convolution, batch normalisation, a residual connection, pooling and a dense layer.
Model small_classifier(const Dim& side = 8) {
  ModelBuilder builder;
  const Wire x = builder.input("image", {batch, side, side, 4});
  const Wire features = builder.layer("block", {}, [&] {
    const Wire y =
        emit(ops::Conv{{.padding = ops::Padding::same}}, {x, seeded_like(x, {3, 3, 4, 4})});
    const Wire sum =
        activate(Activation::relu(), y * seeded_like(x, {4}, 2) + seeded_like(x, {4}, 3)) + x;
    return emit(ops::Pool{ops::Pool::Kind::max, {2, 2}, {{2, 2}}}, {sum});
  });
  if (!side.is_number()) return builder.finish({{"features", features}});
  const Wire scores =
      matmul(reshape(features, {-1, 64}), seeded_like(x, {64, 500})) + seeded_like(x, {500});
  return builder.finish({{"scores", scores}});
}

// The fixtures that have something which docs/convert.md lists as refused.
bool is_refused(TargetFormat format, const std::string& name) {
  const std::set<std::string> both{"onnx/late-operands", "onnx/rare-operators",
                                   "tensorflow/matrices", "tensorflow/special"};
  const std::set<std::string> paddle{"onnx/sequences", "tensorflow/shapes"};
  return both.contains(name) || (format == TargetFormat::paddle && paddle.contains(name));
}

// The "-calls" and "-control" fixtures each join many rare ops, some of which have no translation.
std::vector<std::string> convertible_cases() {
  std::vector<std::string> names = case_names();
  std::erase_if(names, [](const std::string& name) {
    return name.find("-calls/") != name.npos || name.find("-control/") != name.npos;
  });
  return names;
}

class ConvertedFixture : public ::testing::TestWithParam<std::tuple<std::string, TargetFormat>> {};

INSTANTIATE_TEST_SUITE_P(
    , ConvertedFixture,
    ::testing::Combine(::testing::ValuesIn(convertible_cases()),
                       ::testing::Values(TargetFormat::onnx, TargetFormat::paddle)),
    [](const auto& tested) {
      std::string name = std::get<0>(tested.param);
      std::ranges::replace_if(
          name, [](unsigned char letter) { return !std::isalnum(letter); }, '_');
      return name + (std::get<1>(tested.param) == TargetFormat::onnx ? "_onnx" : "_paddle");
    });

TEST_P(ConvertedFixture, GivesItsFrameworksOutputs) {
  const auto& [name, format] = GetParam();
  Case fixture = read_case(name);
  // Caffe2 models do not record the rank of their inputs.
  if (name.starts_with("caffe2/")) {
    for (const auto& [input, tensor] : fixture.calls[0].inputs)
      fixture.options.shapes[input] = tensor.shape();
  }
  const Scratch scratch;
  const ConvertOptions options{.to = format, .inputs = fixture.calls[0].inputs, .threads = 1};
  const auto convert_it = [&] {
    convert(Model::load(fixture.model, fixture.options), scratch / "model", options);
  };
  if (is_refused(format, name)) {
    EXPECT_REFUSED(convert_it(), "cannot express");
    return;
  }
  convert_it();
  Session session(Model::load(scratch / "model"), {.threads = 1});
  for (const RecordedRun& call : fixture.calls) {
    if (call.follows_reset) session.reset();
    const Results results = session.run(call.inputs);
    ASSERT_EQ(results.size(), call.outputs.size());
    for (std::size_t index = 0; index < results.size(); ++index) {
      EXPECT_EQ(results.begin()[index].name, call.outputs[index].name);
      EXPECT_TRUE(agrees(results[index], call.outputs[index].tensor, fixture.tolerance))
          << call.outputs[index].name;
    }
  }
}

class Convert : public ::testing::Test {
 protected:
  const Scratch scratch_;
  const std::string file_ = scratch_ / "model.onnx";
  const std::string folder_ = scratch_ / "model";
};

TEST_F(Convert, TransposesOnlyTheInputAndFoldsWhatItCan) {
  const Conversion done = convert(small_classifier(), file_);
  EXPECT_EQ(types_in(file_),
            (LayerTypes{"Transpose", "Conv", "Relu", "Add", "MaxPool", "Flatten", "Gemm"}));
  EXPECT_EQ(done.nodes, 7);
  EXPECT_EQ(done.bytes, fs::file_size(file_));
  EXPECT_EQ(Model::load(file_).inputs()[0].shape, (Sizes{free_size, 8, 8, 4}));
}

TEST_F(Convert, ChannelsFirstLeavesNoTransposeAndKeepsFreeSizes) {
  const Model source = small_classifier(Dim::unknown());
  convert(source, file_, {.channels_first = true});
  EXPECT_EQ(types_in(file_), (LayerTypes{"Conv", "Relu", "Add", "MaxPool"}));
  const Model transposed = Model::load(file_);
  EXPECT_EQ(transposed.outputs()[0].shape, (Sizes{free_size, 4, free_size, free_size}));
  const Conversion again = convert(transposed, scratch_ / "again.onnx", {.channels_first = true});
  EXPECT_EQ(again.inputs[0].shape, transposed.inputs()[0].shape);
  EXPECT_THAT(again.notes, ::testing::ElementsAre(::testing::HasSubstr("already")));
}

TEST_F(Convert, ChannelsFirstLeavesAttentionsScoresAlone) {
  ModelBuilder builder;
  const Wire x = builder.input("image", {batch, 4, 4, 3});
  const Wire scores = builder.layer("attend", {}, [&] {
    const Wire y = emit(ops::Conv{}, {x, seeded_like(x, {1, 1, 3, 8})});
    const Wire heads = transpose(reshape(y, {-1, 16, 2, 4}), {0, 2, 1, 3});
    return matmul(heads, transpose(heads, {0, 1, 3, 2}));
  });
  const Conversion done =
      convert(builder.finish({{"scores", scores}}), file_, {.channels_first = true});
  EXPECT_EQ(done.inputs[0].shape, (Sizes{free_size, 3, 4, 4}));
  EXPECT_EQ(done.outputs[0].shape, (Sizes{free_size, 2, 16, 16}));
}

TEST_F(Convert, NeverReplacesAFileOfItsSource) {
  convert(small_classifier(), file_, {.external_data = true});
  fs::rename(file_, scratch_ / "old.onnx");
  const Model old = Model::load(scratch_ / "old.onnx");
  const std::string weights = content_of(file_ + ".data");
  EXPECT_REFUSED(convert(old, scratch_ / "old.onnx"), "part of the model");
  convert(old, file_, {.precision = Precision::fp16, .external_data = true});
  EXPECT_EQ(content_of(file_ + ".data"), weights);
}

TEST_F(Convert, WritesRecurrentLayersAsNativeNodesEvenUnderAMask) {
  for (const char* name : {"keras/k3-recurrent", "keras/k3-masks"}) {
    const Case fixture = read_case(name);
    convert(Model::load(fixture.model, fixture.options), file_);
    EXPECT_GT(types_in(file_).count("LSTM"), 0) << name;
    EXPECT_EQ(types_in(file_).count("Loop"), 0) << name;
  }
}

TEST_F(Convert, AStateCanBeFedByItsName) {
  const Case fixture = read_case("keras-stateful/k3-stream");
  const Conversion done = convert(Model::load(fixture.model), file_);
  ASSERT_FALSE(done.states.empty());
  LoadOptions options;
  std::vector<NamedTensor> states;
  for (const TensorInfo& input : std::span(done.inputs).last(done.states.size())) {
    options.shapes[input.name] = input.shape.value_or(Sizes{});
    states.push_back({input.name, Tensor(input.dtype, options.shapes[input.name])});
  }
  Session session(Model::load(file_, options));
  EXPECT_FALSE(session.model().is_stateful());
  for (const RecordedRun& call : std::span(fixture.calls).first(3)) {
    std::vector<NamedTensor> inputs = states;
    inputs.push_back(call.inputs[0]);
    const Results results = session.run(inputs);
    EXPECT_TRUE(agrees(results[0], call.outputs[0].tensor, fixture.tolerance));
    for (std::size_t index = 0; index < states.size(); ++index)
      states[index].tensor = results[done.states[index].output];
  }
}

TEST_F(Convert, HalfPrecisionHalvesTheWeights) {
  for (const auto& [to, path] :
       {std::pair(TargetFormat::onnx, file_), {TargetFormat::paddle, folder_}}) {
    const Conversion full = convert(small_classifier(), path, {.to = to});
    const Conversion half =
        convert(small_classifier(), path, {.to = to, .precision = Precision::fp16});
    EXPECT_LT(half.bytes, full.bytes * 55 / 100);
    EXPECT_GT(half.checks[0].relative_error, 1e-5);
    EXPECT_EQ(half.outputs[0].dtype, DType::float32);
  }
}

TEST_F(Convert, WeightsTooLargeForFloat16StayFloat32) {
  ModelBuilder builder;
  const Model model = builder.finish(
      {{"y", builder.dense("dense", builder.input("x", {batch, 1}), floats({1, 2}, {1e6, 1}))}});
  const Conversion done = convert(model, file_, {.precision = Precision::fp16});
  EXPECT_EQ(done.checks[0].largest_error, 0);
  EXPECT_THAT(done.notes, ::testing::ElementsAre(::testing::HasSubstr("stay float32")));
}

TEST_F(Convert, ACastToBytesSaturatesInTheTargetToo) {
  ModelBuilder builder;
  convert(builder.finish({{"y", cast(builder.input("x", {batch, 3}), DType::uint8)}}), file_);
  EXPECT_EQ(types_in(file_), (LayerTypes{"Clip", "Cast"}));
  const std::string again = scratch_ / "again.onnx";
  convert(Model::load(file_), again);
  EXPECT_EQ(types_in(again), (LayerTypes{"Clip", "Cast"}));
}

TEST_F(Convert, StoresASharedKernelOnce) {
  ModelBuilder builder;
  const Wire a = builder.input("a", {1, 3, 3, 32});
  const Wire kernel = seeded_like(a, {3, 3, 32, 32});
  const Wire b = builder.input("b", {1, 3, 3, 32});
  const Model model =
      builder.finish({{"y", emit(ops::Conv{}, {a, kernel}) - emit(ops::Conv{}, {b, kernel})}});
  EXPECT_LT(convert(model, file_).bytes, 3 * 3 * 32 * 32 * 4 + 2000);
}

TEST_F(Convert, GivesTheSameBytesEveryTime) {
  const Conversion done = convert(small_classifier(), folder_, {.to = TargetFormat::paddle});
  convert(small_classifier(), scratch_ / "other/", {.to = TargetFormat::paddle});
  for (const fs::path& file : done.files)
    EXPECT_EQ(content_of(file), content_of(scratch_.folder() / "other" / file.filename()));
  convert(small_classifier(), file_);
  convert(small_classifier(), scratch_ / "other.onnx");
  EXPECT_EQ(content_of(file_), content_of(scratch_ / "other.onnx"));
}

TEST_F(Convert, ExternalDataLiesBesideTheModel) {
  const Conversion done = convert(small_classifier(), file_, {.external_data = true});
  ASSERT_EQ(done.files.size(), 2);
  EXPECT_EQ(done.files[0].filename(), "model.onnx.data");
  EXPECT_LT(fs::file_size(file_), 3000);
}

TEST_F(Convert, MetadataIsStoredAndCarriedOver) {
  convert(small_classifier(), file_, {.metadata = {{"labels", "[\"a\"]"}, {"by", "one"}}});
  convert(Model::load(file_), scratch_ / "again.onnx", {.metadata = {{"by", "two"}}});
  EXPECT_EQ(Model::load(scratch_ / "again.onnx").metadata(),
            (std::map<std::string, std::string>{{"by", "two"}, {"labels", "[\"a\"]"}}));
}

TEST_F(Convert, OutputsMayRepeatOrBeInputsOrConstants) {
  ModelBuilder builder;
  const Wire x = builder.input("x", {batch, 2});
  const Wire z = builder.input("z", {batch, 2});
  const Wire y = x + z;
  const Model model = builder.finish(
      {{"y", y}, {"twin", y}, {"x", x}, {"copy", x}, {"one", x.scalar(1)}, {"z", -z}});
  for (const auto& [to, path] :
       {std::pair(TargetFormat::onnx, file_), {TargetFormat::paddle, folder_}}) {
    std::vector<std::string> names;
    for (const TensorInfo& output : convert(model, path, {.to = to}).outputs)
      names.push_back(output.name);
    EXPECT_THAT(names, ::testing::ElementsAre("y", "twin", "x", "copy", "one", "z_output"));
  }
}

TEST_F(Convert, ARefusalNamesEveryInexpressibleLayerAndLeavesNothing) {
  ModelBuilder builder;
  const Wire x = builder.input("x", {4}, DType::int32);
  const Wire bits =
      builder.layer("bits", {}, [&] { return binary(BinaryFunction::bit_xor, x, x + 1); });
  const Wire most = builder.layer("most", {}, [&] {
    return emit(ops::ScatterND{ops::ScatterND::Update::max}, {bits, unsqueeze(x, {1}), x});
  });
  const Model model = builder.finish({{"y", most}});
  EXPECT_THAT(refusal_of([&] { convert(model, file_, {.opset = 17}); }),
              ::testing::AllOf(::testing::HasSubstr("\"bits\""), ::testing::HasSubstr("\"most\""),
                               ::testing::HasSubstr("options.opset = 18")));
  EXPECT_TRUE(fs::is_empty(scratch_.folder()));
  EXPECT_THAT(convert(model, file_).notes,
              ::testing::ElementsAre(::testing::HasSubstr("opset 18")));
}

TEST_F(Convert, AFailedCheckKeepsTheFileThatWasThere) {
  scratch_.write("model.onnx", "earlier");
  EXPECT_REFUSED(
      convert(small_classifier(), file_, {.precision = Precision::fp16, .tolerance = 1e-7}),
      "output \"scores\" is off by");
  EXPECT_EQ(content_of(file_), "earlier");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch_.folder()), {}), 1);
}

TEST_F(Convert, EachRefusalHasTheKindOfItsCause) {
  ModelBuilder builder;
  const Wire x = builder.input("x", {4}, DType::int32);
  const Model bitwise = builder.finish({{"y", binary(BinaryFunction::bit_xor, x, x + 1)}});
  const Model model = small_classifier();
  EXPECT_KIND(convert(bitwise, file_, {.opset = 17}), ErrorKind::unsupported);
  EXPECT_KIND(convert(model, file_, {.precision = Precision::fp16, .tolerance = 1e-7}),
              ErrorKind::unsupported);
  EXPECT_KIND(convert(model, file_, {.opset = 7}), ErrorKind::bad_input);
  EXPECT_KIND(convert(model, file_, {.inputs = {{"image", counting({1, 8, 8, 5})}}}),
              ErrorKind::bad_input);
  EXPECT_KIND(convert(model, scratch_.folder()), ErrorKind::io);
  EXPECT_KIND(convert(model, scratch_ / "missing/model.onnx"), ErrorKind::io);
}

TEST_F(Convert, AnInputThatTheSourceRefusesNamesTheModelOnce) {
  EXPECT_THAT(refusal_of([&] {
                convert(small_classifier(), file_, {.inputs = {{"image", counting({1, 8, 8, 5})}}});
              }),
              ::testing::StartsWith("test.model: input \"image\""));
}

TEST_F(Convert, ADestinationCanBeCheckedWithoutLeavingAnything) {
  check_destination(file_);
  check_destination(folder_, TargetFormat::paddle);
  EXPECT_TRUE(fs::is_empty(scratch_.folder()));
  EXPECT_REFUSED(check_destination(scratch_ / "missing/model.onnx"), "cannot write in");
}

TEST_F(Convert, RefusesInvalidOptionsAndDestinations) {
  const Model model = small_classifier();
  const ConvertOptions paddle{.to = TargetFormat::paddle};
  EXPECT_REFUSED(convert(model, file_, {.opset = 7}), "between 11 and 23");
  EXPECT_REFUSED(convert(model, folder_, {.to = TargetFormat::paddle, .opset = 17}), "ONNX alone");
  EXPECT_REFUSED(convert(model, file_, {.inputs = {{"imago", counting({1})}}}), "\"image\"");
  EXPECT_REFUSED(convert(model, scratch_.folder()), "not a plain file");
  EXPECT_REFUSED(convert(model, scratch_ / "missing/model.onnx"), "cannot write in");
  EXPECT_REFUSED(convert(model, scratch_.write("inference.json", "{}"), paddle), "not a folder");
  EXPECT_REFUSED(convert(model, scratch_.folder(), paddle), "inference.json");
}

}  // namespace
}  // namespace netlift
