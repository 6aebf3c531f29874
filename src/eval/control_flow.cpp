#include "eval/control_flow.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/budget.h"
#include "base/host.h"
#include "eval/evaluate.h"
#include "ops/binary.h"
#include "ops/compare.h"
#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift {
namespace {

constexpr std::string_view rounds_subject = "the count of the loop's rounds";

// Finds how many rounds a loop runs at least, from a condition such as `flag && counter < bound`.
class RoundCounter {
 public:
  RoundCounter(const ops::While& op, Inputs operands)
      : condition_(*op.condition), body_(*op.body), operands_(operands) {}

  double least_rounds() const { return rounds_allowed_by(condition_.outputs()[0].value, 0); }

 private:
  // 0 if nothing is known.
  double rounds_allowed_by(Value test, int depth) const {
    constexpr int deepest = 4;
    const Node* node = condition_.producer(test);
    if (node == nullptr) return stays_true(test) ? HUGE_VAL : 0;
    if (depth == deepest) return 0;
    if (node->op.traits().reshapes) return rounds_allowed_by(node->inputs[0], depth + 1);
    if (const auto* both = node->op.as<ops::Binary>();
        both != nullptr && both->function == BinaryFunction::bit_and) {
      return std::min(rounds_allowed_by(node->inputs[0], depth + 1),
                      rounds_allowed_by(node->inputs[1], depth + 1));
    }
    const auto* compare = node->op.as<ops::Compare>();
    if (compare == nullptr || compare->relation != ops::Compare::Relation::less) return 0;
    const std::optional<double> first = first_value(node->inputs[0]);
    const std::optional<double> bound = first_value(node->inputs[1]);
    const bool counts =
        first && bound && is_counter(node->inputs[0]) && is_invariant(node->inputs[1]);
    return counts ? *bound - *first : 0;
  }

  // The position among the operands of one of the condition's inputs.
  std::optional<std::size_t> operand_of(Value value) const {
    const auto found = std::ranges::find(condition_.inputs(), value, &Port::value);
    if (found == condition_.inputs().end()) return std::nullopt;
    return found - condition_.inputs().begin();
  }

  // The body's value for that operand in the next round.
  Value next_of(std::size_t operand) const {
    return (operand < body_.outputs().size() ? body_.outputs() : body_.inputs())[operand].value;
  }

  std::optional<double> first_value(Value value) const {
    const std::optional<std::size_t> operand = operand_of(value);
    if (!operand) return condition_.fact(value).scalar();
    const Tensor& tensor = operands_[*operand];
    return tensor.size() == 1 ? std::optional(ElementReader<double>(tensor)[0]) : std::nullopt;
  }

  bool is_invariant(Value value) const {
    const std::optional<std::size_t> operand = operand_of(value);
    return !operand || next_of(*operand) == body_.inputs()[*operand].value;
  }

  bool stays_true(Value flag) const {
    const std::optional<std::size_t> operand = operand_of(flag);
    return first_value(flag) == 1 &&
           (is_invariant(flag) || (operand && body_.fact(next_of(*operand)).scalar() == 1));
  }

  bool is_counter(Value value) const {
    const std::optional<std::size_t> operand = operand_of(value);
    if (!operand || !is_integer(condition_.dtype(value))) return false;
    const Node* node = body_.producer(next_of(*operand));
    const auto* add = node != nullptr ? node->op.as<ops::Binary>() : nullptr;
    return add != nullptr && add->function == BinaryFunction::add &&
           node->inputs[0] == body_.inputs()[*operand].value &&
           body_.fact(node->inputs[1]).scalar() == 1;
  }

  const Graph& condition_;
  const Graph& body_;
  Inputs operands_;
};

void run_branch(const ops::If& op, Inputs in, Outputs out) {
  const std::vector<Tensor> results =
      evaluate(condition_holds(in[0]) ? *op.then_branch : *op.else_branch, in.subspan(1));
  for (std::size_t index = 0; index < out.size(); ++index)
    ops::set_output(results[index], out[index]);
}

void run_loop(const ops::While& op, Inputs in, Outputs out) {
  check_round_count(op, in);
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

void check_round_count(const ops::While& op, Inputs operands) {
  if (RoundCounter(op, operands).least_rounds() >
      static_cast<double>(Budget::maximum(&Limits::rounds))) {
    fail(ErrorKind::limit, Budget::refusal(&Limits::rounds, rounds_subject));
  }
}

void start_round() {
  Budget::spend(&Limits::rounds, 1, rounds_subject);
  Host::poll();
}

void carry_over(const ops::While& op, std::span<Tensor> results, std::span<Tensor> operands) {
  for (std::size_t index = 0; index < results.size(); ++index) {
    const auto& [name, value] = op.body->inputs()[index];
    const Shape& declared = op.body->shape(value);
    const std::vector<std::int64_t>& sizes = results[index].shape();
    require(may_have_sizes(declared, sizes), "the loop changes the shape of \"", name, "\" from ",
            declared, " to ", sizes);
    operands[index] = std::move(results[index]);
  }
}

}  // namespace netlift
