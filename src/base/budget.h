#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "netlift/limits.h"

namespace netlift {

/// Selects one of the limits, as in `&Limits::nodes`.
using Limit = std::int64_t Limits::*;

/// Enforces Limits on this thread's work until the object is destroyed, so that a small file cannot
/// demand unbounded time or memory. Each load and each run has its own Budget, which keeps a
/// running total for each limit. On a thread without a Budget, each amount is checked on its own
/// against the default limits, and memory is not limited.
///
/// Each `subject` below starts the error message: "<subject> is past the limit of ...".
class Budget {
 public:
  static constexpr std::size_t limit_count = sizeof(Limits) / sizeof(std::int64_t);
  /// A count of the bytes in use. Each allocation shares it, because memory may be freed on
  /// another thread or after the Budget is destroyed.
  using Account = std::shared_ptr<std::atomic<std::int64_t>>;

  explicit Budget(const Limits& limits);
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget();

  static bool is_present();
  /// The current value of a limit.
  static std::int64_t maximum(Limit limit);
  /// The message for exceeding a limit, which names the option that raises it.
  static std::string refusal(Limit limit, std::string_view subject);

  /// Fails if `amount` is past the limit.
  static void check(Limit limit, std::uint64_t amount, std::string_view subject);
  /// Adds `amount` to the running total, and fails if the total is past the limit.
  static void spend(Limit limit, std::uint64_t amount, std::string_view subject);
  static void spend_node() { spend(&Limits::nodes, 1, "the count of the model's nodes"); }

  /// Fails if `bytes` more would exceed the memory limit. Otherwise returns the account to which
  /// the caller adds them, or null if the thread has no Budget.
  static Account account_for(std::int64_t bytes);

 private:
  Limits limits_;
  std::array<std::uint64_t, limit_count> spent_{};
  // Created at the first allocation, because most runs allocate nothing.
  Account account_;
  Budget* outer_;
};

}  // namespace netlift
