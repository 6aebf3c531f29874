#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "netlift/limits.h"

namespace netlift {

/// One of the members of Limits.
using Limit = std::int64_t Limits::*;

/// While one lives, the work of this thread is held to these limits, and adds up against them.
/// With none, the default limits hold for each step alone, and memory is the caller's own affair.
///
/// A `subject` starts the refusal: "the loop's count of rounds" is past the limit of...
class Budget {
 public:
  static constexpr std::size_t limit_count = sizeof(Limits) / sizeof(std::int64_t);
  /// Bytes in use. They can be given back on any thread, after the budget has gone.
  using Account = std::shared_ptr<std::atomic<std::int64_t>>;

  explicit Budget(const Limits& limits);
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget();

  static bool is_present();
  static std::int64_t most(Limit limit);
  static std::string refusal(Limit limit, std::string_view subject);

  /// Fails if `amount` is past the limit.
  static void check(Limit limit, std::uint64_t amount, std::string_view subject);
  /// Fails if `amount` and all that was spent before are.
  static void spend(Limit limit, std::uint64_t amount, std::string_view subject);
  static void spend_node() { spend(&Limits::nodes, 1, "the count of the model's nodes"); }

  /// The account to which `bytes` more may be added, if there is one. Fails if they do not fit.
  static Account account_for(std::int64_t bytes);

 private:
  Limits limits_;
  std::array<std::uint64_t, limit_count> spent_{};
  // Made at the first allocation, of which most runs have none.
  Account account_;
  Budget* outer_;
};

}  // namespace netlift
