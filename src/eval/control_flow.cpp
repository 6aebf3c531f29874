#include "eval/control_flow.h"

#include <algorithm>

#include "base/budget.h"
#include "base/host.h"
#include "eval/evaluate.h"
#include "ops/rules.h"

namespace netlift {
namespace {

void run_branch(const ops::If& op, Inputs in, Outputs out) {
  const std::vector<Tensor> results =
      evaluate(condition_holds(in[0]) ? *op.then_branch : *op.else_branch, in.subspan(1));
  for (std::size_t index = 0; index < out.size(); ++index)
    ops::set_output(results[index], out[index]);
}

void run_loop(const ops::While& op, Inputs in, Outputs out) {
  std::vector<Tensor> operands(in.begin(), in.end());
  while (condition_holds(evaluate(*op.condition, operands)[0])) {
    start_round();
    std::vector<Tensor> results = evaluate(*op.body, operands);
    carry_over(op, results, operands);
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

bool condition_holds(const Tensor& condition) {
  require(condition.size() == 1, "a condition is one value, not ", condition.shape());
  return condition.bytes()[0] != std::byte{};
}

void start_round() {
  Budget::spend(&Limits::rounds, 1, "the count of the loop's rounds");
  Host::poll();
}

void carry_over(const ops::While& op, std::span<Tensor> results, std::span<Tensor> operands) {
  const auto may_be = [](std::int64_t size, const Dim& dim) { return may_equal(size, dim); };
  for (std::size_t index = 0; index < results.size(); ++index) {
    const auto& [name, value] = op.body->inputs()[index];
    const Shape& declared = op.body->shape(value);
    const std::vector<std::int64_t>& sizes = results[index].shape();
    require(!declared.is_ranked() || std::ranges::equal(sizes, declared.dims(), may_be),
            "the loop changes the shape of \"", name, "\" from ", declared, " to ", sizes);
    operands[index] = std::move(results[index]);
  }
}

}  // namespace netlift
