#include "base/budget.h"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/option.h"
#include "base/text/suggestion.h"

namespace netlift {
namespace {

struct NamedLimit {
  std::string_view name;
  Limit member;
  bool is_in_bytes = false;
  std::int64_t ceiling = std::numeric_limits<std::int64_t>::max();
};

constexpr std::array<NamedLimit, Budget::limit_count> named_limits{{
    // Readers recurse into nested graphs, so a higher limit could overflow the stack.
    {.name = "nesting", .member = &Limits::nesting, .ceiling = 256},
    {.name = "nodes", .member = &Limits::nodes},
    {.name = "tensor", .member = &Limits::tensor, .is_in_bytes = true},
    {.name = "file", .member = &Limits::file, .is_in_bytes = true},
    {.name = "folding", .member = &Limits::folding},
    {.name = "rounds", .member = &Limits::rounds},
    {.name = "memory", .member = &Limits::memory, .is_in_bytes = true},
}};

thread_local Budget* current_budget = nullptr;

std::size_t index_of_limit(Limit limit) {
  return std::ranges::find(named_limits, limit, &NamedLimit::member) - named_limits.begin();
}

std::string bytes_text(std::int64_t bytes) {
  if (bytes % (1 << 30) == 0) return text(bytes >> 30, " GiB");
  return bytes % (1 << 20) == 0 ? text(bytes >> 20, " MiB") : text(bytes, " bytes");
}

}  // namespace

void Limits::set(std::string_view name, std::int64_t value) {
  std::vector<std::string> names;
  for (const NamedLimit& limit : named_limits) {
    names.emplace_back(limit.name);
    if (limit.name != name) continue;
    require(value > 0, "the limit \"", name, "\" must be above 0, not ", value);
    require(value <= limit.ceiling, "the limit \"", name, "\" can be at most ", limit.ceiling);
    this->*limit.member = value;
    return;
  }
  fail("there is no limit named \"", name, "\"", suggestion(name, names));
}

Budget::Budget(const Limits& limits)
    : limits_(limits), outer_(std::exchange(current_budget, this)) {}

Budget::~Budget() { current_budget = outer_; }

bool Budget::is_present() { return current_budget != nullptr; }

std::int64_t Budget::maximum(Limit limit) {
  return current_budget != nullptr ? current_budget->limits_.*limit : Limits{}.*limit;
}

std::string Budget::refusal(Limit limit, std::string_view subject) {
  const NamedLimit& named = named_limits[index_of_limit(limit)];
  return text(subject, " is past the limit of ",
              named.is_in_bytes ? bytes_text(maximum(limit)) : text(maximum(limit)),
              "; raise it with ", option("limits", named.name, named.is_in_bytes ? "SIZE" : "N"));
}

void Budget::check(Limit limit, std::uint64_t amount, std::string_view subject) {
  if (std::cmp_greater(amount, maximum(limit))) fail(ErrorKind::limit, refusal(limit, subject));
}

void Budget::spend(Limit limit, std::uint64_t amount, std::string_view subject) {
  check(limit, amount, subject);
  if (current_budget == nullptr) return;
  std::uint64_t& spent = current_budget->spent_[index_of_limit(limit)];
  check(limit, spent + amount, subject);
  spent += amount;
}

Budget::Account Budget::account_for(std::int64_t bytes) {
  if (current_budget == nullptr) return nullptr;
  Account& account = current_budget->account_;
  if (!account) account = std::make_shared<Account::element_type>(0);
  const std::int64_t held = *account;
  if (bytes > maximum(&Limits::memory) - held) {
    fail(ErrorKind::limit,
         refusal(&Limits::memory, text("a need for ", (held >> 20) + (bytes >> 20) + 1, " MiB")));
  }
  return account;
}

}  // namespace netlift
