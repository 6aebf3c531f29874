#include <algorithm>
#include <limits>

#include "compose/math.h"
#include "compose/reductions.h"
#include "compose/shapes.h"
#include "ops/require.h"
#include "read/caffe2/ops/table.h"

namespace netlift::caffe2 {
namespace {

using enum Activation::Kind;
using Binary = BinaryFunction;
using Unary = UnaryFunction;

template <Unary function>
Wire map(OpReader& op) {
  return unary(function, op.input());
}

template <Activation::Kind kind>
Wire activation_op(OpReader& op) {
  return activate({kind}, op.input());
}

// With `broadcast`, the second operand lines up with the first at `axis`, or else at the end.
Wire second_operand(OpReader& op) {
  if (!op.flag("broadcast")) return op.input(1);
  const Wire x = op.input();
  std::int64_t axis = op.integer("axis", -1);
  if (const std::string letter = op.string("axis_str", ""); !letter.empty()) {
    const std::size_t position = op.string("order", "NCHW").find(letter);
    require(position != std::string::npos, "there is no axis \"", letter, "\"");
    axis = static_cast<std::int64_t>(position);
  }
  if (op.is_missing_weight(1))
    op.weight(1, {x.shape().is_ranked() ? x.shape()[axis] : Dim::unknown()});
  const Wire y = op.input(1);
  if (y.shape().is_fixed() && y.shape().size() == 1) return reshape(y, {});
  return axis == -1 ? y : align_at_axis(y, x, axis);
}

template <Binary function>
Wire pairwise(OpReader& op) {
  return binary(function, op.input(), second_operand(op));
}

template <Relation relation>
Wire comparison(OpReader& op) {
  return compare(relation, op.input(), second_operand(op));
}

template <Binary function>
Wire over_all(OpReader& op) {
  return combine(function, op.inputs());
}

Wire power(OpReader& op) {
  if (op.input_count() > 1) return pairwise<Binary::power>(op);
  return power(op.input(), op.input().scalar(op.number("exponent", 0)));
}

Wire clamp(OpReader& op) {
  constexpr double largest = std::numeric_limits<float>::max();
  return activate({clip, op.number("min", -largest), op.number("max", largest)}, op.input());
}

Wire scaled_elu(OpReader& op) {
  const Activation usual = Activation::selu();
  return activate({elu, op.number("alpha", usual.alpha), op.number("scale", usual.beta)},
                  op.input());
}

Wire dropout(OpReader& op) {
  require(op.flag("is_test"), "it was saved in training mode, where its result is random");
  op.ignore("ratio");
  return op.input();
}

// The two blobs share their memory, so writing one of them changes what is read from the other.
Wire alias(OpReader& op) {
  const Wire x = op.input();
  const Net& net = op.workspace().predict_net;
  const Operation& own = op.operation();
  require(own.outputs.size() == 1, "expected one output");
  const auto lists = [](const std::vector<std::string>& blobs, const std::string& blob) {
    return std::ranges::count(blobs, blob) > 0;
  };
  // An op of the init net comes before all of the predict net's.
  auto later = std::ranges::find(net.ops, &own, [](const Operation& each) { return &each; });
  later = later == net.ops.end() ? net.ops.begin() : later + 1;
  for (const auto& [written, other] :
       {std::pair(own.inputs[0], own.outputs[0]), std::pair(own.outputs[0], own.inputs[0])}) {
    bool is_changed = false;
    bool is_seen = false;
    for (auto each = later; each != net.ops.end(); ++each) {
      is_seen = is_seen || (is_changed && lists(each->inputs, other));
      is_changed = is_changed || lists(each->outputs, written);
    }
    require(written == other || !(is_seen || (is_changed && lists(net.external_outputs, other))),
            "a later op writes \"", written, "\" and so changes \"", other,
            "\", which is not supported");
  }
  return x;
}

// Further inputs are only printed when the check fails.
Wire check_for_nan(OpReader& op) {
  const Wire x = op.inputs()[0];
  return emit(ops::Require{"it finds NaN or infinity"}, {x, abs(x) < infinity});
}

Wire convert(OpReader& op) {
  op.ignore("from_type");
  return cast(op.input(), dtype_numbered(op.integer("to")));
}

}  // namespace

OpFamily elementwise_ops() {
  return {
      {"Add", pairwise<Binary::add>},
      {"Sub", pairwise<Binary::subtract>},
      {"Mul", pairwise<Binary::multiply>},
      {"Div", pairwise<Binary::divide>},
      {"Pow", power},
      {"EQ", comparison<Relation::equal>},
      {"NE", comparison<Relation::not_equal>},
      {"LT", comparison<Relation::less>},
      {"LE", comparison<Relation::less_equal>},
      {"GT", comparison<Relation::greater>},
      {"GE", comparison<Relation::greater_equal>},
      {"Sum", over_all<Binary::add>},
      {"SumRelu", [](OpReader& op) { return relu(over_all<Binary::add>(op)); }},
      {"Mean",
       [](OpReader& op) {
         return over_all<Binary::add>(op) / static_cast<double>(op.input_count());
       }},
      {"Max", over_all<Binary::maximum>},
      {"Min", over_all<Binary::minimum>},
      {"Scale", [](OpReader& op) { return op.input() * op.number("scale", 1); }},
      {"Clip", clamp},
      {"Cast", convert},

      {"Abs", map<Unary::abs>},
      {"Negative", map<Unary::negate>},
      {"Sign", map<Unary::sign>},
      {"Floor", map<Unary::floor>},
      {"Ceil", map<Unary::ceil>},
      {"Sqr", map<Unary::square>},
      {"Sqrt", map<Unary::sqrt>},
      {"Rsqrt", map<Unary::rsqrt>},
      {"Reciprocal", map<Unary::reciprocal>},
      {"Exp", map<Unary::exp>},
      {"Log", map<Unary::log>},
      {"Erf", map<Unary::erf>},
      {"Sin", map<Unary::sin>},
      {"Cos", map<Unary::cos>},

      {"Relu", [](OpReader& op) { return relu(op.input()); }},
      {"ReluN",
       [](OpReader& op) { return activate(Activation::relu(op.number("n", 6)), op.input()); }},
      {"LeakyRelu",
       [](OpReader& op) {
         return activate({leaky_relu, op.number("alpha", 0.01)}, op.input());
       }},
      {"Elu",
       [](OpReader& op) {
         return activate({elu, op.number("alpha", 1), 1}, op.input());
       }},
      {"Selu", scaled_elu},
      {"Gelu",
       [](OpReader& op) {
         return activate({op.flag("fast_gelu") ? gelu_tanh : gelu}, op.input());
       }},
      {"Sigmoid", activation_op<sigmoid>},
      {"HardSigmoid",
       [](OpReader& op) {
         return activate({hard_sigmoid, op.number("alpha", 0.2), op.number("beta", 0.5)},
                         op.input());
       }},
      {"Tanh", activation_op<Activation::Kind::tanh>},
      {"Softplus", activation_op<softplus>},
      {"Softsign", activation_op<softsign>},
      {"Swish", activation_op<swish>},
      {"Dropout", dropout},
      {"Alias", alias},
      {"NanCheck", check_for_nan},
      {"Copy CopyCPUToGPU CopyGPUToCPU CopyFromCPUInput EnsureCPUOutput StopGradient",
       [](OpReader& op) { return op.input(); }},
  };
}

}  // namespace netlift::caffe2
