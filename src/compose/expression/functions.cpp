#include <algorithm>
#include <functional>
#include <map>
#include <optional>

#include "base/fail.h"
#include "base/text/suggestion.h"
#include "compose/expression/operand.h"
#include "compose/random.h"
#include "compose/reductions.h"
#include "compose/shapes.h"
#include "ops/softmax.h"
#include "tensor/elements.h"

namespace netlift::expressions {
namespace {

// The arguments of one function call. As in Python, each parameter in turn takes the next
// positional argument, or else the argument with its keyword.
class Arguments {
 public:
  Arguments(std::vector<Argument> arguments, Wire like)
      : left_(std::move(arguments)), like_(like) {}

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

using Function = std::function<Wire(Arguments&)>;

Function of_floats(UnaryFunction function) {
  return [=](Arguments& in) { return unary(function, in.floats()); };
}

Function of_numbers(UnaryFunction function) {
  return [=](Arguments& in) { return unary(function, in.x()); };
}

Function of_pair(BinaryFunction function) {
  return [=](Arguments& in) {
    const auto [a, b] = in.pair();
    return binary(function, a, b);
  };
}

Function activation(Activation activation) {
  return [=](Arguments& in) { return activate(activation, in.floats()); };
}

// Frameworks disagree on these constants, so there is no default.
Function activation_with(Activation::Kind kind, std::string_view keyword, double beta) {
  return [=](Arguments& in) {
    const Wire x = in.floats();
    return activate({kind, in.required(keyword).number(), beta}, x);
  };
}

Function noise_like(Wire (*draw)(Wire sizes, DType, NodeSeed)) {
  return [=](Arguments& in) {
    const Wire x = in.floats();
    return cast(draw(shape_of(x), x.dtype(), {}), x.dtype());
  };
}

Function softmax(bool log) {
  return [=](Arguments& in) {
    const Wire x = in.floats();
    return emit(ops::Softmax{in.number_or("axis", -1).integer(), log}, {x});
  };
}

Function reduction(Reduction kind) {
  return [=](Arguments& in) {
    const Wire x = kind == Reduction::mean ? in.floats() : in.x();
    const Axes axes = in.axes(x);
    return reduce(kind, x, axes, in.number_or("keepdims", 0).number() != 0);
  };
}

Function arg_extreme(bool largest) {
  return [=](Arguments& in) {
    const Wire x = in.x();
    const std::int64_t axis = in.required("axis").integer();
    return squeeze(index_of_extreme(x, axis, largest), {axis});
  };
}

Function with_axes(Wire (*function)(Wire, Axes), std::string_view keyword) {
  return [=](Arguments& in) {
    const Wire x = in.x();
    return function(x, in.required(keyword).integers());
  };
}

Function joining(Wire (*function)(const std::vector<Wire>&, std::int64_t)) {
  return [=](Arguments& in) {
    const std::vector<Wire> parts = in.tensors();
    return function(parts, in.required("axis").integer());
  };
}

Wire variance(Arguments& in) {
  const Wire x = in.floats();
  const Axes axes = in.axes(x);
  return variance(x, axes, in.number_or("keepdims", 0).number() != 0);
}

Wire l2_normalize(Arguments& in) {
  const Wire x = in.floats();
  const Axes axes = in.axes(x);
  return l2_normalize(x, axes, in.number_or("epsilon", 1e-12).number());
}

Wire clip(Arguments& in) {
  const Wire x = in.floats();
  const double low = in.required("min").number();
  return activate({Activation::Kind::clip, low, in.required("max").number()}, x);
}

Wire where(Arguments& in) {
  const Wire condition = cast(in.x(), DType::boolean);
  const auto [a, b] = in.pair();
  // Two plain numbers would otherwise give float64.
  const DType dtype = a.fact().scalar() && b.fact().scalar() ? DType::float32 : a.dtype();
  return select(condition, cast(a, dtype), cast(b, dtype));
}

Wire cumsum(Arguments& in) {
  const Wire x = in.x();
  return cumulative_sum(x, in.required("axis").integer());
}

Wire cast_to(Arguments& in) {
  const Wire x = in.x();
  return cast(x, in.required("dtype").dtype());
}

Wire reshape_to(Arguments& in) {
  const Wire x = in.x();
  return reshape(x, {x.integers(in.required("shape").integers())});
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
      {"random_normal_like", noise_like(random_normal)},
      {"random_uniform_like", noise_like(random_uniform)},
      {"softmax", softmax(false)},
      {"log_softmax", softmax(true)},
      {"sum", reduction(Reduction::sum)},
      {"mean", reduction(Reduction::mean)},
      {"prod", reduction(Reduction::product)},
      {"min", reduction(Reduction::min)},
      {"max", reduction(Reduction::max)},
      {"var", variance},
      {"std", [](Arguments& in) { return unary(sqrt, variance(in)); }},
      {"argmin", arg_extreme(false)},
      {"argmax", arg_extreme(true)},
      {"cumsum", cumsum},
      {"l2_normalize", l2_normalize},
      {"matmul", [](Arguments& in) { return std::apply(matmul, in.pair()); }},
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
    Arguments in(arguments, like);
    const Wire result = found->second(in);
    in.require_all_taken();
    const bool is_number = std::ranges::all_of(arguments, &Operand::is_number, &Argument::operand);
    const std::optional<double> number = result.fact().scalar();
    return is_number && number ? Operand{*number} : Operand{result};
  } catch (const Error& error) {
    fail(name, ": ", error);
  }
}

}  // namespace netlift::expressions
