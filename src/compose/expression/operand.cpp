#include "compose/expression/operand.h"

#include <cmath>
#include <map>

#include "base/fail.h"
#include "tensor/elements.h"

namespace netlift::expressions {
namespace {

template <class T>
const T& get(const Operand& operand, std::string_view wanted) {
  constexpr std::array<std::string_view, 4> kinds{"a number", "a tensor", "a list", "a dtype"};
  const T* value = std::get_if<T>(&operand.value);
  if (value == nullptr) fail("expected ", wanted, " but found ", kinds.at(operand.value.index()));
  return *value;
}

bool is_whole(double number) { return number == std::trunc(number) && std::abs(number) <= 0x1p53; }

// A number beside a tensor takes its dtype, unless that would lose a fraction.
DType dtype_beside(double number, DType dtype) {
  return is_float(dtype) || (is_integer(dtype) && is_whole(number)) ? dtype : DType::float32;
}

DType wider(DType a, DType b) {
  if (a == DType::boolean || b == DType::boolean) return a == DType::boolean ? b : a;
  if (is_float(a) != is_float(b)) return is_float(a) ? a : b;
  if (is_unsigned(a) != is_unsigned(b)) return DType::int64;
  return size_of(a) >= size_of(b) ? a : b;
}

Wire apply_symbol(std::string_view symbol, Wire a, Wire b) {
  using enum BinaryFunction;
  using enum ops::Compare::Relation;
  static const std::map<std::string_view, BinaryFunction> functions{
      {"+", add},          {"-", subtract}, {"*", multiply}, {"//", floor_divide},
      {"%", floor_modulo}, {"**", power},   {"&", bit_and},  {"|", bit_or}};
  static const std::map<std::string_view, ops::Compare::Relation> relations{
      {"==", equal},      {"!=", not_equal}, {"<", less},
      {"<=", less_equal}, {">", greater},    {">=", greater_equal}};
  if (symbol == "/") return as_floats(a) / as_floats(b);
  if (symbol == "@") return matmul(a, b);
  if (relations.contains(symbol)) return compare(relations.at(symbol), a, b);
  return binary(functions.at(symbol), a, b);
}

}  // namespace

double Operand::number() const { return get<double>(*this, "a number"); }

std::int64_t Operand::integer() const {
  require(is_whole(number()), "expected a whole number but found ", number());
  return static_cast<std::int64_t>(number());
}

Wire Operand::tensor() const { return get<Wire>(*this, "a tensor"); }

DType Operand::dtype() const { return get<DType>(*this, "a dtype"); }

const Operand::List& Operand::list() const { return get<List>(*this, "a list"); }

Axes Operand::integers() const {
  if (is_number()) return {integer()};
  Axes result;
  for (const Operand& element : list()) result.push_back(element.integer());
  return result;
}

Wire as_floats(Wire x) { return is_float(x.dtype()) ? x : cast(x, DType::float32); }

std::pair<Wire, Wire> unify(const Operand& a, const Operand& b, Wire like) {
  if (a.is_number() && b.is_number()) {
    const Wire first = like.constant(filled(DType::float64, {}, a.number()));
    return {first, first.scalar(b.number())};
  }
  if (a.is_number()) {
    const auto [second, first] = unify(b, a, like);
    return {first, second};
  }
  const Wire x = a.tensor();
  if (b.is_number()) {
    const Wire first = cast(x, dtype_beside(b.number(), x.dtype()));
    return {first, first.scalar(b.number())};
  }
  const DType dtype = wider(x.dtype(), b.tensor().dtype());
  return {cast(x, dtype), cast(b.tensor(), dtype)};
}

Operand apply_operator(std::string_view symbol, const Operand& a, const Operand& b, Wire like) {
  // Convert a dividend to floats first: `x / 1000` must work even if x's dtype cannot hold 1000.
  const bool widens = symbol == "/" && !a.is_number();
  const auto [x, y] = unify(widens ? Operand{as_floats(a.tensor())} : a, b, like);
  const Wire result = apply_symbol(symbol, x, y);
  if (a.is_number() && b.is_number()) return {result.fact().scalar().value_or(NAN)};
  return {result};
}

}  // namespace netlift::expressions
