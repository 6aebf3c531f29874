#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "read/keras/json.h"

namespace netlift::keras {

/// Thrown for something that Keras can do and netlift cannot. The layer becomes a placeholder, so
/// that the rest of the model can still be inspected and run.
class NotSupported : public Error {
 public:
  using Error::Error;
};

template <class... Parts>
[[noreturn]] void not_supported(const Parts&... parts) {
  throw NotSupported(text(parts...));
}

/// A layer's config and the arguments of one call to it, with a record of which were read.
///
/// A setting goes by its name in Keras 2, and Keras 1's name for it is found too. One that is null
/// counts as absent.
class Settings {
 public:
  /// Adds a setting from the config, or replaces one.
  void set(const std::string& key, Json value) { entries_[key] = {value}; }
  /// Adds an argument of the call. Unlike a setting, it is never taken for a hint for training.
  void pass(const std::string& key, Json value) { entries_[key] = {value, true}; }
  /// Adds an argument that was passed by position.
  void set(int position, Json value);

  Json operator[](std::string_view key);
  /// An argument that was passed at `position`, or under any of `keys`.
  Json argument(int position, std::initializer_list<std::string_view> keys);
  /// Says that these have no effect on the result.
  void ignore(std::initializer_list<std::string_view> keys);

  bool flag(std::string_view key, bool fallback);
  double number(std::string_view key, double fallback);
  std::int64_t integer(std::string_view key, std::int64_t fallback);
  std::string string(std::string_view key, std::string_view fallback);
  /// A positive integer, which must be there unless it has a fallback.
  std::int64_t count(std::string_view key, std::int64_t fallback = 0);
  /// One such for each of `rank` axes. A lone integer stands for all.
  std::vector<std::int64_t> counts(std::string_view key, int rank, std::int64_t fallback = 0);

  /// Throws NotSupported if anything but a hint for training was left unread.
  void require_all_read() const;

 private:
  struct Entry {
    Json value;
    bool is_argument = false;
    bool is_read = false;
  };

  Json take(std::string_view key);

  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace netlift::keras
