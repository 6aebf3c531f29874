#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>
#include <numbers>
#include <optional>

#include "base/fail.h"
#include "base/text/suggestion.h"
#include "compose/expression.h"
#include "compose/expression/operand.h"
#include "compose/indexing.h"

namespace netlift::expressions {
namespace {

constexpr int deepest_nesting = 64;

// Python's operators from the loosest to the tightest. Within a level, "<=" must come before
// "<" and "//" before "/", or the shorter symbol would match first.
const std::vector<std::vector<std::string_view>>& precedence_levels() {
  static const std::vector<std::vector<std::string_view>> levels{
      {"<=", ">=", "==", "!=", "<", ">"}, {"|"}, {"&"}, {"+", "-"}, {"*", "//", "/", "%", "@"}};
  return levels;
}

bool is_word_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

// Recursive descent that adds nodes as it goes.
class Parser {
 public:
  Parser(std::string_view text, const std::vector<Wire>& inputs, const std::vector<Wire>& weights)
      : rest_(text), like_(inputs.at(0)) {
    define("x", inputs);
    define("w", weights);
  }

  Wire whole() {
    const Operand result = operation(0);
    if (!at("") || !rest_.empty()) expected("an operator");
    return result.tensor();
  }

 private:
  void define(const std::string& stem, const std::vector<Wire>& tensors) {
    for (std::size_t index = 0; index < tensors.size(); ++index)
      tensors_[text(stem, index)] = tensors[index];
    if (tensors.size() == 1) tensors_[stem] = tensors[0];
  }

  bool at(std::string_view symbol) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.starts_with(symbol);
  }

  bool accept(std::string_view symbol) {
    if (!at(symbol)) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }

  [[noreturn]] void expected(std::string_view what) const {
    fail("expected ", what, rest_.empty() ? " at the end" : text(" before \"", rest_, "\""));
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) expected(text('"', symbol, '"'));
  }

  std::string word() {
    at("");
    std::string result(rest_.begin(), std::ranges::find_if_not(rest_, is_word_letter));
    rest_.remove_prefix(result.size());
    return result;
  }

  // Items separated by commas, up to `closing`. Returns whether there was a comma.
  template <class Item>
  bool items(std::string_view closing, Item item) {
    bool has_comma = false;
    while (!accept(closing)) {
      item();
      if (!accept(",")) {
        expect(closing);
        break;
      }
      has_comma = true;
    }
    return has_comma;
  }

  Operand operation(std::size_t level) {
    if (level == precedence_levels().size()) return signed_power();
    const std::vector<std::string_view>& symbols = precedence_levels()[level];
    Operand left = operation(level + 1);
    for (int count = 0;; ++count) {
      const auto symbol =
          std::ranges::find_if(symbols, [&](std::string_view s) { return accept(s); });
      if (symbol == symbols.end()) return left;
      require(level > 0 || count == 0, "comparisons cannot be chained; join them with &");
      left = apply_operator(*symbol, left, operation(level + 1), like_);
    }
  }

  Operand signed_power() {
    require(++depth_ <= deepest_nesting, "it is nested more than ", deepest_nesting, " deep");
    Operand result;
    if (accept("-")) {
      result = signed_power();
      result = result.is_number() ? Operand{-result.number()} : Operand{-result.tensor()};
    } else if (accept("+")) {
      result = signed_power();
    } else {
      result = atom();
      while (accept("[")) result = {subscripted(result.tensor())};
      if (accept("**")) result = apply_operator("**", result, signed_power(), like_);
    }
    --depth_;
    return result;
  }

  Operand atom() {
    const bool is_group = accept("(");
    if (is_group || accept("[")) {
      Operand::List list;
      const bool has_comma = items(is_group ? ")" : "]", [&] { list.push_back(operation(0)); });
      return is_group && !has_comma && list.size() == 1 ? list[0] : Operand{list};
    }
    if (!rest_.empty() &&
        std::string_view("0123456789.").find(rest_[0]) != std::string_view::npos) {
      return {number()};
    }
    const std::string_view quote = accept("\"") ? "\"" : accept("'") ? "'" : "";
    const std::string name = word();
    if (name.empty()) expected("a value");
    expect(quote);
    require(!at("."), "write plain function names, without \"", name, ".\"");
    return accept("(") ? call(name) : named(name);
  }

  double number() {
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{}) expected("a number");
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  Operand named(const std::string& name) const {
    static const std::map<std::string, double> numbers{{"pi", std::numbers::pi},
                                                       {"e", std::numbers::e},
                                                       {"inf", HUGE_VAL},
                                                       {"true", 1},
                                                       {"True", 1},
                                                       {"false", 0},
                                                       {"False", 0}};
    if (tensors_.contains(name)) return {tensors_.at(name)};
    if (numbers.contains(name)) return {numbers.at(name)};
    if (const std::optional<DType> dtype = dtype_named(name)) return {*dtype};
    std::vector<std::string> names;
    for (const auto& [known, tensor] : tensors_) names.push_back(known);
    fail("\"", name, "\" is not defined; the layer has ", quoted_list(names));
  }

  Operand call(const std::string& name) {
    std::vector<Argument> arguments;
    items(")", [&] {
      const std::string_view start = rest_;
      std::string keyword = word();
      if (at("==") || !accept("=")) {
        rest_ = start;
        keyword.clear();
      }
      arguments.push_back({keyword, operation(0)});
    });
    return call_function(name, arguments, like_);
  }

  std::optional<std::int64_t> bound() {
    if (at(":") || at(",") || at("]")) return std::nullopt;
    return operation(0).integer();
  }

  Subscript subscript() {
    if (accept("...")) return Ellipsis{};
    if (accept("None") || accept("newaxis")) return NewAxis{};
    const std::optional<std::int64_t> begin = bound();
    if (!accept(":")) {
      if (!begin) expected("a subscript");
      return Pick{*begin};
    }
    const std::optional<std::int64_t> end = bound();
    return Span{begin, end, accept(":") ? bound().value_or(1) : 1};
  }

  Wire subscripted(Wire x) {
    std::vector<Subscript> subscripts;
    items("]", [&] { subscripts.push_back(subscript()); });
    return index(x, subscripts);
  }

  std::string_view rest_;
  Wire like_;
  std::map<std::string, Wire> tensors_;
  int depth_ = 0;
};

}  // namespace
}  // namespace netlift::expressions

namespace netlift {

Wire expression(std::string_view text, const std::vector<Wire>& inputs,
                const std::vector<Wire>& weights) {
  // The user wrote the expression, so a mistake in it is not the model's fault.
  const ErrorScope scope(ErrorKind::bad_input);
  require(!inputs.empty(), "an expression needs an input");
  try {
    return expressions::Parser(text, inputs, weights).whole();
  } catch (const Error& error) {
    fail("in the expression \"", text, "\": ", error);
  }
}

}  // namespace netlift
