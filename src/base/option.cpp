#include "base/option.h"

#include <utility>

#include "base/fail.h"

namespace netlift {
namespace {

std::string spell_for_cpp(const OptionMention& mention) {
  // A source of data is an argument of `predict`, and no member of its options.
  if (mention.name == "source") return text("{\"", mention.key, "\", \"", mention.value, "\"}");
  std::string result = text("options.", mention.name);
  if (!mention.key.empty()) {
    result += mention.name == "limits" ? text('.', mention.key) : text("[\"", mention.key, "\"]");
  }
  return mention.value.empty() ? result : text(result, " = ", mention.value);
}

OptionSpelling::Spell* default_spelling = spell_for_cpp;
thread_local OptionSpelling::Spell* thread_spelling = nullptr;

}  // namespace

std::string option(std::string_view name, std::string_view value) {
  return option(name, {}, value);
}

std::string option(std::string_view name, std::string_view key, std::string_view value) {
  return (thread_spelling != nullptr ? thread_spelling : default_spelling)({name, key, value});
}

OptionSpelling::OptionSpelling(Spell* spell) : outer_(std::exchange(thread_spelling, spell)) {}

OptionSpelling::~OptionSpelling() { thread_spelling = outer_; }

void OptionSpelling::set_default(Spell* spell) { default_spelling = spell; }

}  // namespace netlift
