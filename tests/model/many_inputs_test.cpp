#include <algorithm>
#include <cmath>
#include <ctime>

#include "model/profile.h"
#include "netlift/netlift.h"
#include "support/model_builder.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

// A model with this many inputs, each of which has an output of its own.
Model wide_model(int count) {
  ModelBuilder builder;
  std::vector<std::pair<std::string, Wire>> outputs;
  for (int index = 0; index < count; ++index) {
    const Wire x = builder.input(text("column ", 100'000 + index), {batch, 1});
    outputs.emplace_back(text("y", index), x + x);
  }
  return builder.finish(outputs);
}

// The processor time for each input, in the best of a few tries. Searches by name cannot be
// counted from outside, but unlike the clock on the wall this does not depend on other processes.
template <class Action>
double time_for_each_input(int count, const Action& action) {
  const Model model = wide_model(count);
  Session session(model, {.threads = 1});
  const std::vector<NamedTensor> inputs = with_random_inputs(model, {});
  double best = HUGE_VAL;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const std::clock_t start = std::clock();
    for (int done = 0; done < 1600; done += count) action(session, inputs);
    best = std::min(best, static_cast<double>(std::clock() - start));
  }
  return best;
}

// With 32 times the inputs, quadratic work would take about 32 times as long for each.
template <class Action>
void expect_linear(const Action& action) {
  EXPECT_LT(time_for_each_input(1600, action), 6 * time_for_each_input(50, action));
}

TEST(ManyInputs, AreMatchedByNameInLinearTime) {
  expect_linear([](Session& session, const std::vector<NamedTensor>& inputs) {
    session.run(inputs);
    with_random_inputs(session.model(), {});
  });
}

TEST(ManyInputs, AreCheckedAgainstOutputBuffersInLinearTime) {
  expect_linear([](Session& session, const std::vector<NamedTensor>& named) {
    std::vector<Tensor> inputs;
    std::vector<Tensor> buffers;
    for (const auto& [name, tensor] : named) {
      inputs.push_back(tensor);
      buffers.push_back(tensor.clone());
    }
    session.run_into(inputs, buffers);
  });
}

}  // namespace
}  // namespace netlift::test
