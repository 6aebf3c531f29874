#include <cmath>
#include <set>

#include "support/allocations.h"
#include "support/cases.h"
#include "support/tensors.h"

namespace netlift {
namespace {

using namespace test;
using Types = std::vector<TensorType>;

CustomLayerFactory always(const CustomLayer& layer) {
  return [layer](const LayerConfig&) { return layer; };
}

void expect_recorded_outputs(const Case& recorded, const Model& model) {
  for (const bool reference : {false, true}) {
    const RecordedRun& call = recorded.calls[0];
    const Results results = Session(model, {.threads = 1, .reference = reference}).run(call.inputs);
    for (const auto& [name, expected] : call.outputs) {
      EXPECT_TRUE(agrees(results[name], expected, recorded.tolerance)) << name;
    }
  }
}

// tanh(x * gain + bias)
void compute_affine(std::span<const Tensor> inputs, std::span<Tensor> outputs) {
  const auto x = inputs[0].values<float>();
  const auto gain = inputs[1].values<float>();
  const auto bias = inputs[2].values<float>();
  for (std::size_t at = 0; at < x.size(); ++at) {
    outputs[0].values<float>()[at] =
        std::tanh(x[at] * gain[at % gain.size()] + bias[at % bias.size()]);
  }
}

Types pooled_types(const Types& inputs) {
  return {{DType::float32, {inputs[0].shape[0], inputs[0].shape[2]}}};
}

// max(x, axis=1) + sum(x, axis=1) / 2
void compute_pool(std::span<const Tensor> inputs, std::span<Tensor> outputs) {
  const std::int64_t steps = inputs[0].shape()[1];
  const std::int64_t width = inputs[0].shape()[2];
  for (std::int64_t at = 0; at < outputs[0].size(); ++at) {
    float largest = -INFINITY;
    float sum = 0;
    for (std::int64_t step = 0; step < steps; ++step) {
      const float x = inputs[0].values<float>()[(at / width * steps + step) * width + at % width];
      largest = std::max(largest, x);
      sum += x;
    }
    outputs[0].values<float>()[at] = largest + sum / 2;
  }
}

// The fixture with the custom classes Affine and Pool.
Case with_pool(const CustomLayer& pool, const std::string& name = "k3-class-archive") {
  Case recorded = read_case("keras-custom/" + name);
  recorded.options = {
      .custom_layers = {{"Affine", always({.compute = compute_affine})}, {"Pool", always(pool)}}};
  return recorded;
}

void run_with_pool(const CustomLayer& pool) {
  const Case recorded = with_pool(pool);
  Session(Model::load(recorded.model, recorded.options)).run(recorded.calls[0].inputs);
}

TEST(CustomLayers, GiveKerassAnswerWithTheFilesWeights) {
  for (const char* name : {"k2-class-h5", "k2-class-archive", "k3-class-h5", "k3-class-archive"}) {
    const Case recorded = with_pool({pooled_types, compute_pool}, name);
    const Model model = Model::load(recorded.model, recorded.options);
    expect_recorded_outputs(recorded, model);
    Session session(model, {.threads = 1});
    session.run(recorded.calls[0].inputs);
    EXPECT_EQ(allocations_in([&] { session.run(recorded.calls[0].inputs); }), 0);
  }
}

TEST(CustomLayers, StandInForAnOpOfEveryFormat) {
  std::set<std::string> formats;
  for (const std::string& name : case_names()) {
    SCOPED_TRACE(name);
    Case recorded = read_case(name);
    bool is_made = false;
    int runs = 0;
    const auto relu = [&](const LayerConfig& config) -> std::optional<CustomLayer> {
      // Keras's other ReLU layers have settings, such as a threshold, that this code ignores.
      if (config.type == "ReLU" && config.name != "relu1") return std::nullopt;
      is_made = true;
      return CustomLayer{.compute = [&](std::span<const Tensor> in, std::span<Tensor> out) {
        ++runs;
        Tensor result = in[0].cast(DType::float64);
        for (double& value : result.values<double>()) value = std::max(value, 0.0);
        out[0] = result.cast(in[0].dtype());
      }};
    };
    recorded.options.custom_layers = {{"Relu", relu}, {"relu", relu}, {"ReLU", relu}};
    const Model model = Model::load(recorded.model, recorded.options);
    if (!is_made) continue;
    expect_recorded_outputs(recorded, model);
    if (runs > 0) formats.insert(model.format());
  }
  EXPECT_THAT(formats, ::testing::IsSupersetOf({"caffe2", "onnx", "paddle", "tensorflow"}));
}

TEST(CustomLayers, SeeTheLayerAndMayDecline) {
  LayerConfig seen;
  Case recorded = with_pool({});
  recorded.options.custom_layers["Pool"] = [&](const LayerConfig& config) {
    seen = config;
    return std::nullopt;
  };
  EXPECT_THAT(Model::load(recorded.model, recorded.options).unsupported(),
              ::testing::ElementsAre(::testing::HasSubstr("\"pool\" (Pool)")));
  EXPECT_EQ(seen.name, "pool");
  EXPECT_THAT(seen.settings, ::testing::HasSubstr("\"trainable\""));
}

TEST(CustomLayers, MayLeaveASizeToTheData) {
  const auto types = [](const Types&) { return Types{{DType::float32, {free_size, 5}}}; };
  const auto compute = [](std::span<const Tensor> inputs, std::span<Tensor> outputs) {
    EXPECT_FALSE(outputs[0]);
    outputs[0] = Tensor(DType::float32, {inputs[0].shape()[0], 5});
    compute_pool(inputs, outputs);
  };
  const Case recorded = with_pool({types, compute});
  expect_recorded_outputs(recorded, Model::load(recorded.model, recorded.options));
}

TEST(CustomLayers, AreNamedWhenTheyFail) {
  const auto giving = [](const Tensor& result) {
    return CustomLayer{pooled_types, [=](auto, std::span<Tensor> outputs) { outputs[0] = result; }};
  };
  EXPECT_REFUSED(run_with_pool({}), "(Pool): the custom layer has no function");
  EXPECT_REFUSED(run_with_pool({[](const Types&) { return Types(); }, compute_pool}), "no output");
  EXPECT_REFUSED(run_with_pool({pooled_types, [](auto, auto) { throw std::logic_error("oops"); }}),
                 "\"pool\" (Pool): the custom layer: oops");
  EXPECT_REFUSED(run_with_pool(giving({})), "gave no float32 tensor for output 0");
  EXPECT_REFUSED(run_with_pool(giving(counting({9}))), "for output 0 but gave [9]");
}

}  // namespace
}  // namespace netlift
