// Runs the C++ blocks of a release's docs. Each function defines the variables that a block takes
// for granted, includes the block unchanged, and checks its result.
#include <netlift/netlift.h>

#include <array>
#include <cmath>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <source_location>

namespace {

using netlift::DType;
using netlift::Model;
using netlift::Session;
using netlift::Tensor;

void check(bool holds, std::source_location where = std::source_location::current()) {
  if (!holds) throw std::runtime_error("the check on line " + std::to_string(where.line()));
}

std::string read(const char* path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Tensor seven() {
  const std::string pixels = read("seven.raw");
  return Tensor::copy_of<float>({1, 8, 8, 1}, {reinterpret_cast<const float*>(pixels.data()), 64});
}

// Keras's own answer for that picture.
bool says_seven(std::span<const float> scores) { return std::abs(scores[7] - 0.9998) < 1e-4; }

float first(const Tensor& tensor) { return tensor.values<float>()[0]; }

void readme() {
  const Tensor image = seven();
#include "readme.cpp"
  check(says_seven(scores[0].values<float>()));
}

void run() {
#include "run.cpp"
  check(scores[0].size() == 10);
}

void options() {
#include "options.cpp"
  check(std::abs(first(Session(features).run(Tensor(DType::float32, {1, 224, 224, 3}))[0]) + 1) <
        1e-4);
}

void from_memory() {
  const std::array files{read("digits.keras"), read("predict_net.pb"), read("init_net.pb")};
  const auto bytes = std::as_bytes(std::span(files[0]));
  const auto net = std::as_bytes(std::span(files[1]));
  const auto weights = std::as_bytes(std::span(files[2]));
#include "from_memory.cpp"
  check(says_seven(Session(one).run(seven())[0].values<float>()) && two.has_weights());
}

void custom_layer() {
#include "custom_layer.cpp"
  check(
      first(Session(Model::load("scale.keras", options)).run(Tensor::of<float>({1, 1}, {2}))[0]) ==
      6);
}

// The block gives one session first one input and then two, which suits no single model.
struct EitherSession {
  auto run(const Tensor& image) { return Session(Model::load("digits.keras")).run(image); }
  auto run(std::initializer_list<Tensor> inputs) { return pair.run(inputs); }
  auto run(std::initializer_list<netlift::NamedTensor> inputs) { return pair.run(inputs); }

  Session pair{Model::load("pair.json")};
};

void inputs() {
  EitherSession session;
  const Tensor image = seven();
  const Tensor left = Tensor::of<float>({1, 1}, {5});
  const Tensor right = Tensor::of<float>({1, 1}, {3});
#include "inputs.cpp"
  check(first(results["distance"]) == 2);
}

void stream() {
  Session session(Model::load("denoiser.keras"));
  Tensor input(DType::float32, {1, 64, 1});
  int blocks = 0;
  std::size_t played = 0;
  const auto read_block = [&](Tensor&) { return blocks++ < 3; };
  const auto play = [&](std::span<const float> samples) { played += samples.size(); };
#include "stream.cpp"
  check(played == 3 * 64);
}

void blocks_that_use_the_digits_model() {
  const Model model = Model::load("digits.keras");
  Session session(model);
  const Tensor image = seven();
#include "run_into.cpp"
  check(says_seven(scores));

#include "profile.cpp"
  // Its `inputs` are the next block's too.
#include "view.cpp"
  check(page.find("conv1") != page.npos);

#include "convert.cpp"
  check(says_seven(
      Session(Model::load("digits.onnx")).run(image.reshaped({1, 1, 8, 8}))[0].values<float>()));

  std::int64_t uploaded = 0;
  const auto upload = [&](const std::string&, const Tensor& values) { uploaded += values.size(); };
#include "layers.cpp"
  check(uploaded == model.parameters());
}

void latency() {
  const std::string json = read("digits.json");
#include "latency.cpp"
  check(latency.milliseconds > 0);
}

void train() {
  Tensor pixels(DType::float32, {100, 64});
  Tensor digits(DType::int64, {100});
  for (int row = 0; row < 100; ++row) {
    pixels.values<float>()[row * 64 + row % 10] = 1;
    digits.values<std::int64_t>()[row] = row % 10;
  }
#include "train.cpp"
  check(history.epochs.size() == 20 && Model::load("digits.onnx").parameters() > 64 * 32);
}

}  // namespace

int main() {
  for (const auto program : {readme, run, options, from_memory, custom_layer, inputs, stream,
                             blocks_that_use_the_digits_model, latency, train}) {
    program();
  }
}
