// Expects eight threads on one Model to give one thread's answers, bit for bit.
// usage: eight_threads MODEL...
#include <netlift/error.h>
#include <netlift/model.h>
#include <netlift/session.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <future>
#include <latch>

namespace {

using Answers = std::vector<std::byte>;

// Fixes every free size but the batch, because a random input can be made only for known sizes.
netlift::LoadOptions options_for(const char* path) {
  const auto as_saved = netlift::Model::load(path);
  netlift::LoadOptions options;
  for (const netlift::TensorInfo& input : as_saved.inputs()) {
    if (!input.shape || input.shape->empty()) continue;
    std::vector<std::int64_t> shape = *input.shape;
    std::replace(shape.begin() + 1, shape.end(), netlift::free_size, std::int64_t{12});
    if (shape != *input.shape) options.shapes[input.name] = shape;
  }
  return options;
}

// Several batch sizes, so that plans are made and weights packed while other threads run.
Answers answers_of(const netlift::Model& model, int threads) {
  netlift::Session session(model, {.threads = threads});
  Answers answers;
  for (const int batch : {1, 1, 16, 3}) {
    std::vector<netlift::Tensor> inputs;
    for (const netlift::TensorInfo& input : model.inputs()) {
      inputs.push_back(model.random_input(input.name, batch, batch));
    }
    for (const auto& [name, tensor] : session.run(inputs)) {
      answers.insert(answers.end(), tensor.bytes().begin(), tensor.bytes().end());
    }
  }
  return answers;
}

// Half of the sessions have a thread pool of their own. Each thread also loads the model again, so
// that readers run concurrently too.
bool agrees_on_eight_threads(const char* path) {
  const auto load = [path, options = options_for(path)] {
    return netlift::Model::load(path, options);
  };
  const std::array alone{answers_of(load(), 1), answers_of(load(), 2)};
  const netlift::Model shared = load();
  std::latch start(8);
  const auto work = [&](int pool_size) {
    start.arrive_and_wait();
    return answers_of(shared, pool_size) == alone[pool_size - 1] && load().json() == shared.json();
  };
  std::vector<std::future<bool>> threads;
  for (int index = 0; index < 8; ++index) {
    threads.push_back(std::async(std::launch::async, work, 1 + index % 2));
  }
  return std::ranges::all_of(threads, [](auto& thread) { return thread.get(); });
}

}  // namespace

int main(int argc, char** argv) try {
  for (const char* path : std::span(argv, argc).subspan(1)) {
    if (agrees_on_eight_threads(path)) continue;
    throw netlift::Error(std::string(path) + ": the answers differ");
  }
  std::printf("Eight threads agree with one on %d models.\n", argc - 1);
} catch (const netlift::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
