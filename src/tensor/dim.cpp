#include "tensor/dim.h"

#include <algorithm>
#include <iterator>

#include "base/fail.h"
#include "tensor/extents.h"

namespace netlift {
namespace {

// A polynomial that outgrows these bounds becomes unknown, which is always safe. Without them, a
// small file could make sizes grow exponentially.
constexpr std::size_t max_terms = 16;
constexpr std::size_t max_factors = 12;
constexpr std::size_t max_quotient_text = 200;

constexpr std::string_view quotient_prefix = "floor(";

}  // namespace

Dim Dim::symbol(std::string name) { return sum_of({{{std::move(name)}, 1}}); }

Dim Dim::unknown() {
  Dim dim;
  dim.terms_ = std::make_shared<const std::vector<Term>>();
  return dim;
}

std::int64_t Dim::number() const {
  require(is_number(), "the size ", *this, " must be a fixed number here");
  return number_;
}

std::optional<std::string> Dim::symbol_name() const {
  if (is_number() || terms_->size() != 1) return std::nullopt;
  const auto& [factors, coefficient] = terms_->front();
  if (coefficient != 1 || factors.size() != 1 || factors[0].starts_with(quotient_prefix)) {
    return std::nullopt;
  }
  return factors[0];
}

bool Dim::is_never_negative() const {
  return !is_unknown() &&
         std::ranges::all_of(terms(), [](const Term& term) { return term.coefficient >= 0; });
}

std::vector<Dim::Term> Dim::terms() const {
  return is_number() ? std::vector<Term>{{{}, number_}} : *terms_;
}

Dim Dim::sum_of(std::vector<Term> terms) {
  std::ranges::sort(terms, std::greater{}, &Term::factors);
  std::vector<Term> merged;
  for (Term& term : terms) {
    if (term.factors.size() > max_factors) return unknown();
    if (!merged.empty() && merged.back().factors == term.factors) {
      merged.back().coefficient = checked_add(merged.back().coefficient, term.coefficient);
    } else {
      merged.push_back(std::move(term));
    }
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });
  if (merged.empty()) return 0;
  if (merged.front().factors.empty()) return merged.front().coefficient;
  if (merged.size() > max_terms) return unknown();
  Dim dim;
  dim.terms_ = std::make_shared<const std::vector<Term>>(std::move(merged));
  return dim;
}

bool operator==(const Dim& a, const Dim& b) {
  if (a.is_number() || b.is_number())
    return a.is_number() == b.is_number() && a.number_ == b.number_;
  return !a.is_unknown() && *a.terms_ == *b.terms_;
}

Dim operator+(const Dim& a, const Dim& b) {
  if (a.is_number() && b.is_number()) return checked_add(a.number_, b.number_);
  if (a.is_unknown() || b.is_unknown()) return Dim::unknown();
  std::vector<Dim::Term> terms = a.terms();
  for (Dim::Term& term : b.terms()) terms.push_back(std::move(term));
  return Dim::sum_of(std::move(terms));
}

Dim operator*(const Dim& a, const Dim& b) {
  if (a.is_number() && b.is_number()) return checked_multiply(a.number_, b.number_);
  if (a.is_unknown() || b.is_unknown()) return Dim::unknown();
  std::vector<Dim::Term> terms;
  for (const Dim::Term& left : a.terms()) {
    for (const Dim::Term& right : b.terms()) {
      Dim::Term term{{}, checked_multiply(left.coefficient, right.coefficient)};
      std::ranges::merge(left.factors, right.factors, std::back_inserter(term.factors));
      terms.push_back(std::move(term));
    }
  }
  return Dim::sum_of(std::move(terms));
}

Dim floor_div(const Dim& a, std::int64_t divisor) {
  require(divisor > 0, "cannot divide a size by ", divisor);
  if (a.is_number()) return floor_div(a.number_, divisor);
  if (a.is_unknown()) return a;
  // floor((q * divisor + r) / divisor) = q + floor(r / divisor), with r as small as possible.
  std::vector<Dim::Term> whole = a.terms();
  std::vector<Dim::Term> rest = a.terms();
  for (std::size_t index = 0; index < whole.size(); ++index) {
    whole[index].coefficient = floor_div(rest[index].coefficient, divisor);
    rest[index].coefficient -= whole[index].coefficient * divisor;
  }
  const Dim remainder = Dim::sum_of(std::move(rest));
  if (remainder.is_number()) return Dim::sum_of(std::move(whole));
  const std::string name = text(quotient_prefix, "(", remainder, ")/", divisor, ")");
  if (name.size() > max_quotient_text) return Dim::unknown();
  return Dim::sum_of(std::move(whole)) + Dim::symbol(name);
}

Dim exact_div(const Dim& a, const Dim& b) {
  if (a.is_unknown() || b.is_unknown() || b == 0) return Dim::unknown();
  if (a == b) return 1;
  if (b.is_number() && b.number_ > 0) return floor_div(a, b.number_);
  if (b.is_number() || b.terms_->size() != 1) return Dim::unknown();
  const Dim::Term& divisor = b.terms_->front();
  std::vector<Dim::Term> terms;
  for (const Dim::Term& term : a.terms()) {
    if (!std::ranges::includes(term.factors, divisor.factors)) return Dim::unknown();
    terms.push_back({{}, term.coefficient});
    std::ranges::set_difference(term.factors, divisor.factors,
                                std::back_inserter(terms.back().factors));
  }
  return exact_div(Dim::sum_of(std::move(terms)), divisor.coefficient);
}

std::string to_string(const Dim& dim) {
  if (dim.is_unknown()) return "?";
  std::string result;
  for (const auto& [factors, coefficient] : dim.terms()) {
    if (!result.empty() && coefficient > 0) result += '+';
    std::string term = coefficient == 1 && !factors.empty() ? "" : std::to_string(coefficient);
    for (const std::string& factor : factors) term += text(term.empty() ? "" : "*", factor);
    result += term;
  }
  return result;
}

}  // namespace netlift
