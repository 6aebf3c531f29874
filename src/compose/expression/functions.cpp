#include <algorithm>
#include <functional>
#include <map>
#include <optional>

#include "base/fail.h"
#include "base/text/suggestion.h"
#include "compose/expression/operand.h"
#include "ops/softmax.h"
#include "ops/top_k.h"
#include "tensor/elements.h"

namespace netlift::expressions {
namespace {

using Kind = ops::Reduce::Kind;

// Hands out a call's arguments in the order of the function's parameters.
class Call {
 public:
  Call(std::vector<Argument> arguments, Wire like) : left_(std::move(arguments)), like_(like) {}

  std::optional<Operand> optional(std::string_view keyword) {
    const auto found = std::ranges::find_if(left_, [&](const Argument& argument) {
      return argument.keyword.empty() || argument.keyword == keyword;
    });
    if (found == left_.end()) return std::nullopt;
    Operand operand = std::move(found->operand);
    left_.erase(found);
    return operand;
  }

  Operand required(std::string_view keyword) {
    std::optional<Operand> operand = optional(keyword);
    if (!operand) fail("the argument ", keyword, " is missing");
    return *operand;
  }

  Operand number_or(std::string_view keyword, double fallback) {
    return optional(keyword).value_or(Operand{fallback});
  }

  /// The first argument. A number becomes a tensor, so that `sqrt(2)` works.
  Wire x() {
    const Operand first = required("x");
    return first.is_number() ? like_.constant(filled(DType::float64, {}, first.number()))
                             : first.tensor();
  }
  Wire floats() { return as_floats(x()); }

  /// All of x's axes unless some are named.
  Axes axes(Wire x) {
    const std::optional<Operand> axis = optional("axis");
    return axis ? axis->integers() : axis_range(0, x.rank());
  }

  std::vector<Wire> tensors() {
    const Operand list = required("tensors");
    std::vector<Wire> result;
    for (const Operand& element : list.list()) result.push_back(element.tensor());
    return result;
  }

  std::pair<Wire, Wire> pair() {
    const Operand first = required("a");
    return unify(first, required("b"), like_);
  }

  void require_all_taken() const {
    if (left_.empty()) return;
    const std::string& keyword = left_.front().keyword;
    fail(keyword.empty() ? "there are too many arguments" : text("it takes no argument ", keyword));
  }

 private:
  std::vector<Argument> left_;
  Wire like_;
};

using Function = std::function<Wire(Call&)>;

Function of_floats(UnaryFunction function) {
  return [=](Call& call) { return unary(function, call.floats()); };
}

Function of_numbers(UnaryFunction function) {
  return [=](Call& call) { return unary(function, call.x()); };
}

Function of_pair(BinaryFunction function) {
  return [=](Call& call) {
    const auto [a, b] = call.pair();
    return binary(function, a, b);
  };
}

Function activation(Activation activation) {
  return [=](Call& call) { return activate(activation, call.floats()); };
}

// Frameworks disagree on these constants, so there is no default.
Function activation_with(Activation::Kind kind, std::string_view keyword, double beta) {
  return [=](Call& call) {
    const Wire x = call.floats();
    return activate({kind, call.required(keyword).number(), beta}, x);
  };
}

Function softmax(bool log) {
  return [=](Call& call) {
    const Wire x = call.floats();
    return emit(ops::Softmax{call.number_or("axis", -1).integer(), log}, {x});
  };
}

Function reduction(Kind kind) {
  return [=](Call& call) {
    const Wire x = kind == Kind::mean ? call.floats() : call.x();
    const Axes axes = call.axes(x);
    return reduce(kind, x, axes, call.number_or("keepdims", 0).number() != 0);
  };
}

Function arg_extreme(bool largest) {
  return [=](Call& call) {
    const Wire x = call.x();
    const std::int64_t axis = call.required("axis").integer();
    return squeeze(emit_all(ops::TopK{axis, largest}, {x, x.integers({1})})[1], {axis});
  };
}

Function with_axes(Wire (*function)(Wire, Axes), std::string_view keyword) {
  return [=](Call& call) {
    const Wire x = call.x();
    return function(x, call.required(keyword).integers());
  };
}

Function joining(Wire (*function)(const std::vector<Wire>&, std::int64_t)) {
  return [=](Call& call) {
    const std::vector<Wire> parts = call.tensors();
    return function(parts, call.required("axis").integer());
  };
}

Wire variance(Call& call) {
  const Wire x = call.floats();
  const Axes axes = call.axes(x);
  const Wire centred = x - reduce(Kind::mean, x, axes, true);
  return reduce(Kind::mean, centred * centred, axes, call.number_or("keepdims", 0).number() != 0);
}

Wire l2_normalize(Call& call) {
  const Wire x = call.floats();
  const Wire squares = reduce(Kind::sum, x * x, call.axes(x), true);
  const Wire least = x.scalar(call.number_or("epsilon", 1e-12).number());
  return x * unary(UnaryFunction::rsqrt, binary(BinaryFunction::maximum, squares, least));
}

Wire clip(Call& call) {
  const Wire x = call.floats();
  const double low = call.required("min").number();
  return activate({Activation::Kind::clip, low, call.required("max").number()}, x);
}

Wire where(Call& call) {
  const Wire condition = cast(call.x(), DType::boolean);
  const auto [a, b] = call.pair();
  // Two plain numbers would otherwise give float64.
  const DType dtype = a.fact().scalar() && b.fact().scalar() ? DType::float32 : a.dtype();
  return select(condition, cast(a, dtype), cast(b, dtype));
}

Wire cumsum(Call& call) {
  const Wire x = call.x();
  return emit(ops::Accumulate{ops::Accumulate::Kind::sum, call.required("axis").integer()}, {x});
}

Wire cast_to(Call& call) {
  const Wire x = call.x();
  return cast(x, call.required("dtype").dtype());
}

Wire reshape_to(Call& call) {
  const Wire x = call.x();
  return reshape(x, {x.integers(call.required("shape").integers())});
}

const std::map<std::string, Function>& functions() {
  using enum UnaryFunction;
  using Shaped = Activation::Kind;
  static const std::map<std::string, Function> table{
      {"abs", of_numbers(abs)},
      {"sign", of_numbers(sign)},
      {"square", of_numbers(square)},
      {"floor", of_numbers(floor)},
      {"ceil", of_numbers(ceil)},
      {"round", of_numbers(round)},
      {"sqrt", of_floats(sqrt)},
      {"rsqrt", of_floats(rsqrt)},
      {"exp", of_floats(exp)},
      {"expm1", of_floats(expm1)},
      {"log", of_floats(log)},
      {"log1p", of_floats(log1p)},
      {"erf", of_floats(erf)},
      {"sin", of_floats(sin)},
      {"cos", of_floats(cos)},
      {"tan", of_floats(tan)},
      {"minimum", of_pair(BinaryFunction::minimum)},
      {"maximum", of_pair(BinaryFunction::maximum)},
      {"pow", of_pair(BinaryFunction::power)},
      {"clip", clip},
      {"where", where},
      {"cast", cast_to},
      {"relu", activation(Activation::relu())},
      {"relu6", activation(Activation::relu(6))},
      {"elu", activation({Shaped::elu, 1, 1})},
      {"selu", activation(Activation::selu())},
      {"sigmoid", activation({Shaped::sigmoid})},
      {"tanh", activation({Shaped::tanh})},
      {"swish", activation({Shaped::swish})},
      {"silu", activation({Shaped::swish})},
      {"hard_swish", activation({Shaped::hard_swish, 1.0 / 6, 0.5})},
      {"gelu", activation({Shaped::gelu})},
      {"gelu_tanh", activation({Shaped::gelu_tanh})},
      {"softplus", activation({Shaped::softplus})},
      {"softsign", activation({Shaped::softsign})},
      {"mish", activation({Shaped::mish})},
      {"leaky_relu", activation_with(Shaped::leaky_relu, "slope", 0)},
      {"hard_sigmoid", activation_with(Shaped::hard_sigmoid, "slope", 0.5)},
      {"softmax", softmax(false)},
      {"log_softmax", softmax(true)},
      {"sum", reduction(Kind::sum)},
      {"mean", reduction(Kind::mean)},
      {"prod", reduction(Kind::product)},
      {"min", reduction(Kind::min)},
      {"max", reduction(Kind::max)},
      {"var", variance},
      {"std", [](Call& call) { return unary(sqrt, variance(call)); }},
      {"argmin", arg_extreme(false)},
      {"argmax", arg_extreme(true)},
      {"cumsum", cumsum},
      {"l2_normalize", l2_normalize},
      {"matmul", [](Call& call) { return std::apply(matmul, call.pair()); }},
      {"reshape", reshape_to},
      {"transpose", with_axes(transpose, "axes")},
      {"squeeze", with_axes(squeeze, "axis")},
      {"expand_dims", with_axes(unsqueeze, "axis")},
      {"concatenate", joining(concat)},
      {"concat", joining(concat)},
      {"stack", joining(stack)},
  };
  return table;
}

}  // namespace

Operand call_function(const std::string& name, const std::vector<Argument>& arguments, Wire like) {
  const auto found = functions().find(name);
  if (found == functions().end()) {
    std::vector<std::string> names;
    for (const auto& [known, function] : functions()) names.push_back(known);
    fail("there is no function named \"", name, "\"", suggestion(name, names));
  }
  try {
    Call call(arguments, like);
    const Wire result = found->second(call);
    call.require_all_taken();
    const bool is_number = std::ranges::all_of(arguments, &Operand::is_number, &Argument::operand);
    const std::optional<double> number = result.fact().scalar();
    return is_number && number ? Operand{*number} : Operand{result};
  } catch (const Error& error) {
    fail(name, ": ", error);
  }
}

}  // namespace netlift::expressions
