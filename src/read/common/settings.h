#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "base/text/suggestion.h"
#include "read/common/names.h"

namespace netlift {

/// A setting that older releases of a framework saved under another name.
struct RenamedSetting {
  std::string_view name;
  std::string_view old_name;
};

/// The settings of one layer or node in a file, with a record of which ones the reader has read.
///
/// A setting that nobody read may change the result, so every reader ends a node with
/// `require_all_read`. That is how an unknown setting becomes a refusal and not a wrong answer.
///
/// A `names` parameter lists the spellings of one setting with spaces between them, such as
/// "keep_dim keepdim". The first that is present is used, and all of them count as read.
///
/// `Value` is the format's own view of one value, and decides which conversions are allowed. It is
/// cheap to copy, and converts to false if it is default-constructed or null. It needs `number()`,
/// and whichever of `boolean()`, `integer()`, `string()`, `integers()` and `numbers()` the reader
/// uses. Each fails on a value of another type, and the setting's name is added here.
template <class Value>
class Settings {
 public:
  /// float for a format that stores float32, so that a default is rounded like a stored value.
  using Number = decltype(std::declval<const Value&>().number());
  using Integers = std::vector<std::int64_t>;
  /// Says whether a setting that was not read is known to have no effect on the result.
  using IsHarmless = std::function<bool(std::string_view name, const Value&)>;

  /// `noun` is the framework's word for a setting, for messages. An old name in `renamed` is
  /// looked up only if the current one is absent. Both arguments must outlive this object.
  explicit Settings(std::string_view noun = "attribute",
                    std::span<const RenamedSetting> renamed = {})
      : noun_(noun), renamed_(renamed) {}

  /// Adds or replaces a setting, which then counts as unread.
  void set(std::string name, Value value) { entries_[std::move(name)] = {std::move(value)}; }

  /// Whether any of the spellings is present. This does not count as reading.
  bool has(std::string_view names) const {
    while (!names.empty()) {
      if (entries_.contains(pop_name(names))) return true;
    }
    return false;
  }

  /// Reads the setting of exactly this name, which may contain spaces. Empty if it is absent.
  Value take(std::string_view name) {
    const Value* value = mark_read(name);
    return value == nullptr ? Value() : *value;
  }

  /// Reads a setting under any of its spellings and old names. Empty if it is absent.
  Value operator[](std::string_view names) {
    const Value* first = nullptr;
    while (!names.empty()) {
      const std::string_view name = pop_name(names);
      const Value* value = mark_read(name);
      for (const RenamedSetting& renamed : renamed_) {
        if (value == nullptr && renamed.name == name) value = mark_read(renamed.old_name);
      }
      if (first == nullptr) first = value;
    }
    return first == nullptr ? Value() : *first;
  }

  /// Declares that each of these settings has no effect on the result.
  void ignore(std::string_view names) { (*this)[names]; }
  /// `{"a", "b"}` would otherwise be taken for the two ends of one string_view.
  void ignore(std::initializer_list<const char*>) = delete;

  /// Reads a setting and converts it with a member function of Value, or any other function of one.
  /// A setting without a `fallback` is required.
  template <class Convert, class T = std::decay_t<std::invoke_result_t<Convert, const Value&>>>
  T get(std::string_view names, const Convert& convert,
        std::type_identity_t<std::optional<T>> fallback = {}) {
    const Value value = (*this)[names];
    if (!value) {
      if (!fallback) fail(subject(names), " is missing");
      return *std::move(fallback);
    }
    try {
      return std::invoke(convert, value);
    } catch (const Error& error) {
      fail(subject(names), ": ", error);
    }
  }

  bool flag(std::string_view names, bool fallback = false) {
    return get(names, &Value::boolean, fallback);
  }
  std::int64_t integer(std::string_view names, std::optional<std::int64_t> fallback = {}) {
    return get(names, &Value::integer, fallback);
  }
  Number number(std::string_view names, std::optional<Number> fallback = {}) {
    return get(names, &Value::number, fallback);
  }
  std::string string(std::string_view names, std::optional<std::string_view> fallback = {}) {
    return get(names, &Value::string, std::optional<std::string>(fallback));
  }
  /// Lists are never required: an absent one is empty unless it has a fallback.
  Integers integers(std::string_view names, Integers fallback = {}) {
    return get(names, &Value::integers, std::move(fallback));
  }
  auto numbers(std::string_view names) {
    return get(names, &Value::numbers, decltype(Value().numbers())());
  }

  /// The position of a string setting among the allowed `words`. The first is the default.
  int choice(std::string_view names, std::initializer_list<std::string_view> words) {
    return static_cast<int>(find_choice(names, words, std::identity()) - words.begin());
  }
  /// The meaning that is paired with a string setting. The first pair is the default.
  template <class T>
  T choice(std::string_view names, std::initializer_list<std::pair<std::string_view, T>> meanings) {
    return find_choice(names, meanings, &std::pair<std::string_view, T>::first)->second;
  }

  /// The message that refuses the settings which were neither read nor ignored, if there are any.
  std::optional<std::string> refusal(const IsHarmless& is_harmless = {}) const {
    std::vector<std::string> unread;
    for (const auto& [name, entry] : entries_) {
      if (entry.is_read || !entry.value || (is_harmless && is_harmless(name, entry.value)))
        continue;
      unread.push_back(name);
    }
    if (unread.empty()) return std::nullopt;
    if (unread.size() > 1)
      return text("the ", noun_, "s ", quoted_list(unread), " are not supported");
    std::string setting = text("the ", noun_, " ", quoted_list(unread));
    if constexpr (requires(const Value& value) { to_string(value); }) {
      setting += text(" = ", entries_.at(unread[0]).value);
    }
    return setting + " is not supported";
  }

  /// Fails with that message, as unsupported.
  void require_all_read(const IsHarmless& is_harmless = {}) const {
    if (const auto message = refusal(is_harmless)) fail(ErrorKind::unsupported, *message);
  }

  /// How a message names a setting: `the attribute "axis"`.
  std::string subject(std::string_view names) const {
    return text("the ", noun_, " \"", first_name(names), "\"");
  }

 private:
  struct Entry {
    Value value;
    bool is_read = false;
  };

  const Value* mark_read(std::string_view name) {
    const auto found = entries_.find(name);
    if (found == entries_.end()) return nullptr;
    found->second.is_read = true;
    return &found->second.value;
  }

  template <class Choice, class WordOf>
  const Choice* find_choice(std::string_view names, std::initializer_list<Choice> choices,
                            const WordOf& word_of) {
    const std::string word = string(names, std::invoke(word_of, *choices.begin()));
    const Choice* found = std::ranges::find(choices, std::string_view(word), word_of);
    require(found != choices.end(), ErrorKind::unsupported, "the ", first_name(names), " \"", word,
            "\" is not supported");
    return found;
  }

  std::string_view noun_;
  std::span<const RenamedSetting> renamed_;
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace netlift
