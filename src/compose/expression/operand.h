#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "compose/wire.h"

namespace netlift::expressions {

/// What a part of an expression evaluates to. A number has no dtype until it meets a tensor.
struct Operand {
  using List = std::vector<Operand>;
  std::variant<double, Wire, List, DType> value;

  bool is_number() const { return std::holds_alternative<double>(value); }

  /// Each fails if the operand is something else.
  double number() const;
  std::int64_t integer() const;
  Wire tensor() const;
  DType dtype() const;
  const List& list() const;
  /// One integer or a list of them.
  Axes integers() const;
};

/// A tensor as floats: integers and truth values become float32.
Wire as_floats(Wire x);

/// Both as tensors of one dtype, in the graph of `like`. Floats win over integers.
std::pair<Wire, Wire> unify(const Operand& a, const Operand& b, Wire like);

/// One of + - * / // % ** @ < <= > >= == != & |.
Operand apply_operator(std::string_view symbol, const Operand& a, const Operand& b, Wire like);

struct Argument {
  std::string keyword;  // Empty if given by position.
  Operand operand;
};

/// Fails for an unknown function, and for an argument that is missing or not taken.
Operand call_function(const std::string& name, const std::vector<Argument>& arguments, Wire like);

}  // namespace netlift::expressions
