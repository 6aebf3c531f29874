#include "read/keras/functions/arguments.h"

#include <algorithm>

#include "base/option.h"
#include "base/text/strings.h"
#include "read/common/names.h"
#include "read/keras/translation/promotion.h"

namespace netlift::keras::functions {
namespace {

// The JSON form of a protocol buffer has its strings in base64.
std::string from_base64(std::string_view encoded) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string decoded;
  std::uint32_t bits = 0;
  int pending = 0;
  for (const char digit : trimmed(encoded, "=")) {
    bits = bits << 6U | (digits.find(digit) & 63U);
    pending += 6;
    if (pending < 8) continue;
    pending -= 8;
    decoded += static_cast<char>(bits >> pending);
  }
  return decoded;
}

}  // namespace

bool Arguments::is_keras_before(Release release) const {
  return is_keras() && !call.dialect().is_since(release);
}

bool Arguments::has_widths_from_before(Release release) const {
  return is_keras() && call.dialect().is_surely_before(release);
}

Wire Arguments::changed_in(Release release, Wire earlier, Wire later) const {
  if (call.dialect().is_surely_before(release)) return earlier;
  if (call.dialect().is_surely_since(release)) return later;
  return with_check(
      later, equal(earlier, later) | (is_nan(earlier) & is_nan(later)),
      text("for this input its result changed in Keras ", release[0], '.', release[1],
           ", and the file does not record its release; give it with ", option("keras_version")));
}

Json Arguments::first() { return get(0, "x x1 inputs images a variable condition"); }

std::vector<Json> Arguments::rest(int first) {
  std::vector<Json> arguments;
  while (const Json argument = get(first++)) arguments.push_back(argument);
  return arguments;
}

std::vector<Json> Arguments::list() {
  const Json items = get(0, "xs x");
  if (library == Library::graph_node && items) return rest(0);
  require(items.size() > 0 && call.tensor(items) == nullptr, "expected a list of tensors");
  return items.items();
}

bool Arguments::is_plain(Json argument) const {
  const auto is_plain_item = [&](Json item) { return unmarked(item) == item && is_plain(item); };
  return call.tensor(argument) == nullptr &&
         std::ranges::all_of(unmarked(argument).items(), is_plain_item);
}

Arguments::Operand Arguments::operand_of(Json argument, ScalarPromotion scalars) const {
  require(bool(argument), "an argument is missing");
  if (const KerasTensor* source = call.tensor(argument))
    return {source->half_dtype.value_or(source->value.dtype())};
  argument = unmarked(argument);
  if (const std::optional<DType> own = dtype_named(argument.array_dtype())) {
    return {*own, !is_keras()};
  }
  if (argument.is_list()) {
    if (argument.size() == 0) return {DType::int32, true};
    const Operand items = result_type(argument.items(), ScalarPromotion::weak);
    return {items.dtype, items.is_weak && !is_keras()};
  }
  const bool is_weak = scalars == ScalarPromotion::weak || !is_keras();
  if (argument.is_boolean()) return {DType::boolean, is_weak};
  if (!argument.is_integer()) return {DType::float32, is_weak};
  return {std::in_range<std::int32_t>(argument.integer()) ? DType::int32 : DType::int64, is_weak};
}

Arguments::Operand Arguments::result_type(const std::vector<Json>& arguments,
                                          ScalarPromotion scalars) const {
  std::optional<DType> strong;
  std::optional<DType> weak;
  for (const Json argument : arguments) {
    const Operand operand = operand_of(argument, scalars);
    std::optional<DType>& bound = operand.is_weak ? weak : strong;
    bound = promote_dtypes(bound.value_or(operand.dtype), operand.dtype);
  }
  if (!strong) return {weak.value_or(DType::float32), true};
  return {weak && number_kind(*weak) > number_kind(*strong) ? *weak : *strong};
}

DType Arguments::dtype_of(Json argument) const {
  return operand_of(argument, ScalarPromotion::weak).dtype;
}

Wire Arguments::tensor(Json argument, DType dtype) const {
  require(bool(argument), "an argument is missing");
  if (is_16_bit_float(dtype)) dtype = DType::float32;
  if (const KerasTensor* source = call.tensor(argument)) return cast(source->value, dtype);
  if (is_plain(argument)) return call.constant(unmarked(argument), dtype);
  std::vector<Wire> items;
  for (const Json item : argument.items()) items.push_back(tensor(item, dtype));
  return stack(items, 0);
}

Wire Arguments::tensor_or(Json argument, double fallback, Wire like) const {
  return argument ? tensor(argument, like.dtype()) : like.scalar(fallback);
}

Wire Arguments::floats(Wire x) const {
  if (is_float(x.dtype())) return x;
  require(x.dtype() != DType::complex64, "complex numbers are not supported here");
  const bool is_wide = is_keras() && size_of(x.dtype()) == 8 && !has_widths_from_before({3, 16});
  return cast(x, is_wide ? DType::float64 : DType::float32);
}

std::vector<Wire> Arguments::promoted(const std::vector<Json>& arguments, ScalarPromotion scalars) {
  DType dtype = result_type(arguments, scalars).dtype;
  if (is_keras() && is_integer(dtype) && size_of(dtype) == 8) {
    // From 3.12 to 3.15, Keras narrows uint64 to uint32. From 3.16 it narrows to int32 when no
    // operand has 64 bits, which happens when uint32 meets a signed integer.
    const auto is_wide = [&](Json argument) { return size_of(dtype_of(argument)) == 8; };
    if (has_widths_from_before({3, 16})) {
      if (dtype == DType::uint64 && !has_widths_from_before({3, 12})) dtype = DType::uint32;
    } else if (std::ranges::none_of(arguments, is_wide)) {
      dtype = DType::int32;
    }
  }
  if (is_float(dtype)) result_dtype_ = dtype;
  std::vector<Wire> operands;
  operands.reserve(arguments.size());
  for (const Json argument : arguments) {
    // A strongly typed scalar is rounded to its own dtype before it is promoted.
    const Operand own = operand_of(argument, scalars);
    const Wire operand = tensor(argument, own.is_weak ? dtype : own.dtype);
    operands.push_back(cast(operand, is_16_bit_float(dtype) ? DType::float32 : dtype));
  }
  return operands;
}

std::pair<Wire, Wire> Arguments::pair(ScalarPromotion scalars) {
  const std::vector<Wire> operands = promoted({first(), second()}, scalars);
  return {operands[0], operands[1]};
}

std::pair<Wire, Wire> Arguments::float_pair(ScalarPromotion scalars) {
  const auto [a, b] = pair(scalars);
  return {floats(a), floats(b)};
}

Sizes Arguments::integers(Json argument) const {
  if (is_plain(argument)) return unmarked(argument).integers();
  const std::optional<Sizes> known = tensor(argument).fact().integers();
  if (!known) not_supported("an axis or a count that is computed during a run is not supported");
  return *known;
}

std::int64_t Arguments::integer(Json argument) const {
  const Sizes values = integers(argument);
  require(values.size() == 1, "expected one integer but found ", values);
  return values[0];
}

std::int64_t Arguments::integer(Json argument, std::int64_t fallback) const {
  return argument ? integer(argument) : fallback;
}

std::int64_t Arguments::count(Json argument) const {
  constexpr std::int64_t most = 4096;
  const std::int64_t value = integer(argument);
  require(value >= 0 && value <= most, "the count ", value, " is not from 0 to ", most);
  return value;
}

Axes Arguments::axes(Json argument, Wire x) const {
  return argument ? integers(argument) : axis_range(0, x.rank());
}

std::pair<Wire, std::int64_t> Arguments::with_axis(Wire x, Json axis, std::int64_t fallback) const {
  if (is_keras() && !axis) return {flatten(x), 0};
  return {x, integer(axis, fallback)};
}

std::vector<Size> Arguments::sizes(Json argument) const {
  if (const KerasTensor* source = call.tensor(argument)) return {source->value};
  argument = unmarked(argument);
  if (!argument.is_list()) return {argument.integer()};
  std::vector<Size> all;
  for (const Json item : argument.items()) {
    for (const Size& size : sizes(item)) all.push_back(size);
  }
  return all;
}

DType Arguments::dtype(Json argument, DType fallback) {
  if (!argument) return fallback;
  const std::string name = policy_name(argument);
  const std::optional<DType> named = dtype_named(name);
  const DType dtype = named ? *named
                            : choose<DType>("dtype", name,
                                            {{"DT_FLOAT", DType::float32},
                                             {"DT_DOUBLE", DType::float64},
                                             {"DT_HALF", DType::float16},
                                             {"DT_BFLOAT16", DType::bfloat16},
                                             {"DT_INT8", DType::int8},
                                             {"DT_INT16", DType::int16},
                                             {"DT_INT32", DType::int32},
                                             {"DT_INT64", DType::int64},
                                             {"DT_UINT8", DType::uint8},
                                             {"DT_BOOL", DType::boolean}});
  if (is_float(dtype)) result_dtype_ = dtype;
  return dtype;
}

Wire Arguments::result_in(DType dtype, Wire y) {
  if (is_float(dtype)) result_dtype_ = dtype;
  return is_16_bit_float(dtype) ? cast(y, DType::float32) : cast(y, dtype);
}

bool Arguments::flag(int position, std::string_view names) {
  const Json argument = get(position, names);
  return argument && argument.boolean();
}

std::string Arguments::string(std::string_view key, std::string_view fallback) {
  const Json value = settings[key];
  if (!value) return std::string(fallback);
  return library == Library::graph_node ? from_base64(value.string()) : value.string();
}

std::string Arguments::word(std::string_view key, std::string_view fallback) {
  return lower_case(string(key, fallback));
}

void Arguments::require_checked_indices() {
  choice<bool>("bad_indices_policy", {{"", true}, {"default", true}, {"error", true}});
}

bool Arguments::is_channels_first() {
  const std::string format = word("data_format", "channels_last");
  if (is_among(format, "channels_last nwc nhwc ndhwc n...c")) return false;
  if (is_among(format, "channels_first ncw nchw ncdhw nc...")) return true;
  not_supported("the data_format \"", format, "\" is not supported");
}

std::optional<DType> Arguments::half_result_dtype() const {
  if (result_dtype_) return is_16_bit_float(*result_dtype_) ? result_dtype_ : std::nullopt;
  // Otherwise the result is a 16-bit float if all the float arguments are.
  std::optional<DType> half_dtype;
  for (const auto& [json, source] : call.passed_tensors) {
    if (!is_float(source.value.dtype())) continue;
    if (!source.half_dtype) return std::nullopt;
    half_dtype = source.half_dtype;
  }
  return half_dtype;
}

}  // namespace netlift::keras::functions
