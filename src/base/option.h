#pragma once

#include <string>
#include <string_view>

// A refusal often names the option that would help. The library knows an option by its name in the
// C++ API, and the front end that shows the message spells it as its own users would type it:
// "weights" is `--weights` in the command and `weights=` in Python.
namespace netlift {

/// An option as a message mentions it. `key` and `value` may be empty.
struct OptionMention {
  std::string_view name;
  /// For an option that is a map, such as "shapes" or "limits", the entry that is meant.
  std::string_view key;
  /// What to set it to, or a placeholder in capitals such as "SIZE".
  std::string_view value;
};

/// Returns an option in the current front end's spelling, for use in a message:
///
///     fail("the model has no weights; name their file with ", option("weights"));
///     option("encoding", "utf-16")    option("limits", "memory", "SIZE")
std::string option(std::string_view name, std::string_view value = {});
std::string option(std::string_view name, std::string_view key, std::string_view value);

/// Makes `option` use `spell` on this thread until the object is destroyed.
class OptionSpelling {
 public:
  using Spell = std::string(const OptionMention&);

  explicit OptionSpelling(Spell* spell);
  OptionSpelling(const OptionSpelling&) = delete;
  OptionSpelling& operator=(const OptionSpelling&) = delete;
  ~OptionSpelling();

  /// Sets the spelling for threads that have no OptionSpelling; initially that is C++'s. Only a
  /// front end that links its own copy of the library may call this, and before any other work.
  static void set_default(Spell* spell);

 private:
  Spell* outer_;
};

}  // namespace netlift
