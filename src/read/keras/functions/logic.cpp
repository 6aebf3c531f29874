// Comparisons, logical and bitwise functions, and selection by a condition.

#include "compose/bits.h"
#include "compose/complex.h"
#include "read/keras/functions/arguments.h"

namespace netlift::keras::functions {
namespace {

FunctionBuilder comparison(Relation relation) {
  return [=](Arguments& in) {
    in.settings.ignore("incompatible_shape_error");
    const auto [a, b] = in.pair(ScalarPromotion::strong);
    return compare(relation, a, b);
  };
}

// Before 3.16, isclose had no special case for infinities. allclose always had one.
Wire closeness(Arguments& in, bool is_allclose) {
  const auto [a, b] = in.pair(ScalarPromotion::strong);
  const Json relative = in.get(2, "rtol");
  const Json absolute = in.get(3, "atol");
  const bool nans_are_equal = in.flag(4, "equal_nan");
  // Keras on TensorFlow gives integers no tolerance.
  if (!is_float(a.dtype())) return equal(a, b);
  Wire close =
      abs(a - b) <= in.tensor_or(absolute, 1e-8, a) + in.tensor_or(relative, 1e-5, a) * abs(b);
  const Wire corrected = (close & is_finite(a) & is_finite(b)) | equal(a, b);
  close = is_allclose ? corrected : in.changed_in({3, 16}, close, corrected);
  return nans_are_equal ? close | (is_nan(a) & is_nan(b)) : close;
}

KerasTensors all_close(Arguments& in) {
  return reduce(Reduction::min, flatten(closeness(in, true)), {0});
}

FunctionBuilder is_infinity(double sign) {
  return [=](Arguments& in) {
    const Wire x = in.x();
    return is_float(x.dtype()) ? equal(x, sign * infinity) : is_nan(x);
  };
}

KerasTensors is_real(Arguments& in) {
  const Wire x = in.x();
  return is_complex(x) ? equal(imaginary_part(x), 0) : broadcast_like(to_bool(x).scalar(1), x);
}

KerasTensors is_in(Arguments& in) {
  in.settings.ignore("assume_unique");
  const auto [x, set] = in.pair(ScalarPromotion::strong);
  const Wire found = reduce(Reduction::max, equal(unsqueeze(x, {-1}), flatten(set)), {-1});
  return in.settings.flag("invert") ? ~found : found;
}

FunctionBuilder logical(BinaryFunction function) {
  return [=](Arguments& in) {
    return binary(function, to_bool(in.x()), to_bool(in.tensor(in.second())));
  };
}

FunctionBuilder bit_shift(BinaryFunction function) {
  return [=](Arguments& in) {
    const bool was_widened =
        in.second().is_integer() && in.x().dtype() != DType::int32 && in.is_keras_before({3, 10});
    const auto [x, distance] =
        in.pair(was_widened ? ScalarPromotion::strong : ScalarPromotion::weak);
    return clipped_shift(function, x, distance);
  };
}

KerasTensors nonzero_function(Arguments& in) {
  const Wire x = in.x();
  const Wire places = nonzero(to_bool(x));
  if (!in.is_keras()) return places;
  KerasTensors coordinates;
  for (int axis = 0; axis < x.rank(); ++axis)
    coordinates.emplace_back(int32(pick(places, 1, axis)));
  return coordinates;
}

KerasTensors where(Arguments& in) {
  Wire condition = to_bool(in.tensor(in.get(0, "condition")));
  const Json chosen = in.get(1, "x1 x");
  if (!chosen) return nonzero_function(in);
  const std::vector<Wire> choices = in.promoted({chosen, in.get(2, "x2 y")}, ScalarPromotion::weak);
  // In TensorFlow 1's `where`, a vector condition selects whole rows.
  if (in.settings.string("function", "").starts_with("compat.v1.") ||
      in.settings["node_def"]["op"].is("Select")) {
    condition = with_trailing_axes(condition, choices[0].rank() - condition.rank());
  }
  return select(condition, choices[0], choices[1]);
}

// The first condition that holds picks its choice.
KerasTensors select_function(Arguments& in) {
  const std::vector<Json> conditions = in.get(0, "condlist").items();
  std::vector<Json> given = in.get(1, "choicelist").items();
  require(!given.empty() && given.size() == conditions.size(), "it has ", conditions.size(),
          " conditions and ", given.size(), " choices");
  const Json otherwise = in.get(2, "default");
  if (otherwise) given.push_back(otherwise);
  const std::vector<Wire> choices = in.promoted(given, ScalarPromotion::weak);
  Wire result = otherwise ? choices.back() : choices[0].scalar(0);
  for (std::size_t index = conditions.size(); index-- > 0;) {
    result = select(to_bool(in.tensor(conditions[index])), choices[index], result);
  }
  return result;
}

}  // namespace

FunctionEntries logic_functions() {
  using enum BinaryFunction;
  return {
      {"Equal tf.equal tf.eq op.Equal", comparison(Relation::equal)},
      {"NotEqual tf.not_equal tf.ne op.NotEqual", comparison(Relation::not_equal)},
      {"Less tf.less op.Less", comparison(Relation::less)},
      {"LessEqual tf.less_equal op.LessEqual", comparison(Relation::less_equal)},
      {"Greater tf.greater op.Greater", comparison(Relation::greater)},
      {"GreaterEqual tf.greater_equal op.GreaterEqual", comparison(Relation::greater_equal)},
      {"Isclose", [](Arguments& in) { return closeness(in, false); }},
      {"AllClose", all_close},
      {"Isnan tf.is_nan op.IsNan", [](Arguments& in) { return is_nan(in.x()); }},
      {"Isfinite tf.is_finite op.IsFinite", [](Arguments& in) { return is_finite(in.x()); }},
      {"Isinf tf.is_inf op.IsInf",
       [](Arguments& in) { return ~(is_finite(in.x()) | is_nan(in.x())); }},
      {"Isposinf", is_infinity(1)},
      {"Isneginf", is_infinity(-1)},
      {"Isreal", is_real},
      {"Signbit", [](Arguments& in) { return sign_bit(in.x()); }},
      {"IsIn", is_in},
      {"LogicalNot tf.logical_not op.LogicalNot", [](Arguments& in) { return ~to_bool(in.x()); }},
      {"LogicalAnd tf.logical_and op.LogicalAnd", logical(bit_and)},
      {"LogicalOr tf.logical_or op.LogicalOr", logical(bit_or)},
      {"LogicalXor tf.logical_xor", logical(bit_xor)},
      {"BitwiseInvert BitwiseNot tf.bitwise.invert", [](Arguments& in) { return ~in.x(); }},
      {"BitwiseLeftShift LeftShift tf.bitwise.left_shift", bit_shift(shift_left)},
      {"BitwiseRightShift RightShift tf.bitwise.right_shift", bit_shift(shift_right)},
      {"Nonzero op.Where", nonzero_function},
      {"Where tf.where op.Select op.SelectV2", where},
      {"Select", select_function},
  };
}

}  // namespace netlift::keras::functions
