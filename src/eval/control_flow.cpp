#include "eval/control_flow.h"

#include "base/budget.h"
#include "base/host.h"
#include "eval/evaluate.h"
#include "ops/control_flow.h"
#include "ops/rules.h"

namespace netlift {
namespace {

bool holds(const Tensor& condition) {
  require(condition.size() == 1, "a condition is one value, not ", condition.shape());
  return condition.bytes()[0] != std::byte{};
}

void run_branch(const ops::If& op, Inputs in, Outputs out) {
  const std::vector<Tensor> results =
      evaluate(holds(in[0]) ? *op.then_branch : *op.else_branch, in.subspan(1));
  for (std::size_t index = 0; index < out.size(); ++index)
    ops::set_output(results[index], out[index]);
}

void run_loop(const ops::While& op, Inputs in, Outputs out) {
  std::vector<Tensor> operands(in.begin(), in.end());
  while (holds(evaluate(*op.condition, operands)[0])) {
    Budget::spend(&Limits::rounds, 1, "the count of the loop's rounds");
    Host::poll();
    std::vector<Tensor> next = evaluate(*op.body, operands);
    for (std::size_t index = 0; index < next.size(); ++index) {
      const auto& [input, value] = op.body->inputs()[index];
      require(may_equal(next[index].shape(), op.body->shape(value)),
              "the loop changes the shape of \"", input, "\" from ", op.body->shape(value), " to ",
              next[index].shape());
      operands[index] = std::move(next[index]);
    }
  }
  for (std::size_t index = 0; index < out.size(); ++index)
    ops::set_output(operands[index], out[index]);
}

}  // namespace

void run_reference(const Op& op, Inputs inputs, Outputs outputs) {
  if (const auto* branch = op.as<ops::If>()) return run_branch(*branch, inputs, outputs);
  if (const auto* loop = op.as<ops::While>()) return run_loop(*loop, inputs, outputs);
  op.run(inputs, outputs);
}

}  // namespace netlift
