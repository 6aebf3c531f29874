#pragma once

#include <cstdint>
#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "read/common/settings.h"
#include "read/keras/config/json.h"

namespace netlift::keras {

/// Fails for something that Keras can do and netlift cannot. Translator catches this kind of error
/// and marks only the one layer as unsupported.
template <class... Parts>
[[noreturn]] void not_supported(const Parts&... parts) {
  fail(ErrorKind::unsupported, parts...);
}

/// The value that is paired with `word`. It is for a word that is not simply a setting's value;
/// otherwise use `Settings::choice`. `subject` says what the word is, for the error.
template <class Value>
Value choose(std::string_view subject, std::string_view word,
             std::initializer_list<std::pair<std::string_view, Value>> meanings) {
  for (const auto& [known, value] : meanings) {
    if (known == word) return value;
  }
  not_supported("the ", subject, " \"", word, "\" is not supported");
}

/// A layer's config together with the arguments of one call to it.
///
/// Look a setting up by its name in Keras 2, and Keras 1's name for it is found too. A setting that
/// is None counts as absent.
class LayerSettings : public Settings<Json> {
 public:
  LayerSettings();

  /// Adds an argument of the call, by name or by position.
  void add_argument(const std::string& name, Json value);
  void add_argument(int position, Json value);
  /// Reads the argument at `position`, or else under the first of `names` that is not None. The
  /// other names stay unread, because they may be other arguments of this function.
  Json argument(int position, std::string_view names = {});

  /// A positive integer. It is required unless it has a fallback.
  std::int64_t count(std::string_view name, std::int64_t fallback = 0);
  /// A positive integer for each of `rank` axes. A single integer applies to all of them.
  std::vector<std::int64_t> counts(std::string_view name, int rank, std::int64_t fallback = 0);
  /// Fails as unsupported if any of these flags is true.
  void require_false(std::string_view names);

  /// Fails as unsupported if an argument was not read, or a setting that matters for inference.
  void require_all_read() const;

 private:
  std::set<std::string, std::less<>> argument_names_;
};

}  // namespace netlift::keras
