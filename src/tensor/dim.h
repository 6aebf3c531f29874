#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace netlift {

/// The size of an axis: a number, a polynomial in symbols such as `2*batch*time + 1`, or unknown.
///
/// Polynomials are kept in a normal form, so equal sizes that were reached by different arithmetic
/// compare equal. A polynomial is never evaluated: to specialise a graph for real sizes, its shapes
/// are inferred again.
class Dim {
 public:
  Dim(std::int64_t number = 0) : number_(number) {}
  /// A free size: one that is not fixed until a run. Symbols with the same name are equal.
  static Dim symbol(std::string name);
  /// A size about which nothing is known. It equals nothing, not even itself.
  static Dim unknown();

  bool is_number() const { return terms_ == nullptr; }
  bool is_unknown() const { return terms_ != nullptr && terms_->empty(); }
  /// The number. Fails if the size is free.
  std::int64_t number() const;
  /// The name, if this is a single symbol rather than a number or an expression.
  std::optional<std::string> symbol_name() const;
  /// True if this cannot be negative, whatever sizes its symbols stand for.
  bool is_never_negative() const;

  /// True only if the two are provably equal.
  friend bool operator==(const Dim& a, const Dim& b);
  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a, const Dim& b) { return a + b * -1; }
  friend Dim operator*(const Dim& a, const Dim& b);
  /// a / divisor rounded down, for divisor > 0.
  friend Dim floor_div(const Dim& a, std::int64_t divisor);
  /// a / b, where the caller knows that `b` divides `a`. Unknown if that is not a polynomial.
  friend Dim exact_div(const Dim& a, const Dim& b);
  friend std::string to_string(const Dim& dim);

 private:
  struct Term {
    std::vector<std::string> factors;  // Sorted. A rounded quotient is a factor named by its text.
    std::int64_t coefficient;
    bool operator==(const Term&) const = default;
  };

  static Dim sum_of(std::vector<Term> terms);
  std::vector<Term> terms() const;

  std::int64_t number_;
  std::shared_ptr<const std::vector<Term>> terms_;  // Null for a number, empty if unknown.
};

/// a / divisor rounded up, for divisor > 0.
inline Dim ceil_div(const Dim& a, std::int64_t divisor) {
  return floor_div(a + (divisor - 1), divisor);
}

/// False only if the two are provably different.
inline bool may_equal(const Dim& a, const Dim& b) {
  return !a.is_number() || !b.is_number() || a == b;
}

/// Merges two sizes that must be equal: prefers a number to a symbol, and a symbol to unknown.
inline Dim merge_dims(const Dim& a, const Dim& b) {
  return b.is_number() || a.is_unknown() ? b : a;
}

}  // namespace netlift
