// The expected values are real Keras's and TensorFlow's, from tests/fixtures/make_training.py.

#include <map>
#include <sstream>

#include "io/load.h"
#include "support/instruction_sets.h"
#include "tensor/elements.h"
#include "tools/train/mlp.h"
#include "tools/train/values.h"

namespace netlift::test {
namespace {

using Arrays = std::map<std::string, Tensor>;

constexpr int recorded_steps = 10;
constexpr double framework_tolerance = 2e-6;

Arrays recorded(const std::string& name) {
  Arrays arrays;
  const io::Content content = io::load(NETLIFT_FIXTURES "/training/" + name);
  for (const auto& [key, tensor] : std::get<std::vector<NamedTensor>>(content))
    arrays[key] = tensor;
  return arrays;
}

Tensor at_step(Tensor steps, int step) {
  return Tensor::view(steps.dtype(), {steps.shape().begin() + 1, steps.shape().end()},
                      &steps.bytes()[steps.bytes().size() / recorded_steps * step]);
}

Dense recorded_layer(const Arrays& arrays, const std::string& number, std::string activation) {
  const Tensor& bias = arrays.at("bias" + number);
  return {.outputs = bias.size(),
          .activation = std::move(activation),
          .weight = {arrays.at("weight" + number)},
          .bias = {bias}};
}

// A case is named OPTIMIZER-REGULARIZER-ACTIVATION-TARGETS.
Tensor ten_steps(const Arrays& arrays, const std::string& name) {
  const std::map<std::string, Optimizer> optimizers{{"sgd", Sgd{0.1}},
                                                    {"momentum", Sgd{0.05, 0.9}},
                                                    {"nesterov", Sgd{0.05, 0.9, true}},
                                                    {"adagrad", Adagrad{0.1}},
                                                    {"adam", Adam{0.02}},
                                                    {"tuned_adam", Adam{0.02, 0.7, 0.9, 1e-2}}};
  const std::map<std::string, std::pair<Regularizer, Regularizer>> regularizers{
      {"none", {}}, {"l1", {{.l1 = 0.02}, {.l2 = 0.05}}}, {"l2", {{.l2 = 0.05}, {.l1 = 0.02}}}};
  const std::map<std::string, std::string> last_activations{{"classes", "softmax"},
                                                            {"distributions", "softmax"},
                                                            {"probabilities", "sigmoid"},
                                                            {"values", "linear"}};
  std::array<std::string, 4> words;
  std::istringstream stream(name);
  for (std::string& word : words) std::getline(stream, word, '-');
  const auto& [optimizer, regularizer, activation, targets] = words;

  std::vector layers{recorded_layer(arrays, "0", activation),
                     recorded_layer(arrays, "1", last_activations.at(targets))};
  for (Dense& layer : layers) {
    layer.transposed = true;
    std::tie(layer.weight.regularizer, layer.bias.regularizer) = regularizers.at(regularizer);
  }
  const Tensor& inputs = arrays.at("inputs");
  Trainer trainer({inputs.shape().back()}, layers, {.optimizer = optimizers.at(optimizer)});
  std::vector<float> losses(recorded_steps);
  for (int step = 0; step < recorded_steps; ++step) {
    losses[step] = trainer.step(at_step(inputs, step), at_step(arrays.at(targets), step)).loss;
  }
  return flat_values(trainer.weights(), losses);
}

TEST(Frameworks, TenStepsOfEachOptimizerRegularizerActivationAndLossAreKerass) {
  const Arrays arrays = recorded("keras.npz");
  on_each_instruction_set([&] {
    int cases = 0;
    for (const auto& [name, expected] : arrays) {
      if (name.find('-') == std::string::npos) continue;
      EXPECT_TRUE(agrees(ten_steps(arrays, name), expected, framework_tolerance)) << name;
      ++cases;
    }
    EXPECT_EQ(cases, 33);
  });
}

void expect_sampled_steps(const Arrays& arrays, const std::string& name,
                          SampledSoftmax::Distribution distribution) {
  const Tensor& samples = arrays.at(name + "-samples");
  const Tensor& inputs = arrays.at("inputs");
  std::vector layers{recorded_layer(arrays, "0", "tanh"), recorded_layer(arrays, "1", "softmax")};
  const SampledSoftmax options{samples.shape().back(), distribution};
  layers[1].sampled_softmax = options;
  const train::Sampler sampler(options, layers[1].outputs, 0);
  train::Mlp mlp({free_size, inputs.shape().back()}, layers, {.optimizer = Adagrad{0.1}}, false);

  std::vector<float> losses;
  std::vector<float> counts;
  for (int step = 0; step < recorded_steps; ++step) {
    const train::Sample sample{integers_of(at_step(samples, step)),
                               integers_of(arrays.at(name + "-draws"))[step]};
    for (const std::int64_t drawn : sample.classes) {
      counts.push_back(sampler.expected_count(drawn, sample.draws));
    }
    const train::Examples examples =
        mlp.make_examples(at_step(inputs, step), at_step(arrays.at("classes"), step));
    losses.push_back(mlp.compute_gradients(examples, Sizes{0, 1, 2, 3, 4}, &sample).loss);
    mlp.update();
  }
  EXPECT_TRUE(agrees(floats(samples.shape(), counts), arrays.at(name + "-counts")));
  EXPECT_TRUE(agrees(flat_values({mlp.layers()[0].values(), mlp.layers()[1].values()}, losses),
                     arrays.at(name + "-result"), framework_tolerance));
}

TEST(Frameworks, TheSampledLossAndItsStepsAreTensorFlowsOnTheSameSamples) {
  const Arrays arrays = recorded("sampled.npz");
  on_each_instruction_set([&] {
    expect_sampled_steps(arrays, "uniform", SampledSoftmax::Distribution::uniform);
    expect_sampled_steps(arrays, "log_uniform", SampledSoftmax::Distribution::log_uniform);
  });
}

}  // namespace
}  // namespace netlift::test
