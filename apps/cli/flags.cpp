#include "cli/flags.h"

#include <algorithm>
#include <map>

#include "base/fail.h"

namespace netlift::cli {

std::string spell_as_flag(const OptionMention& mention) {
  // Any other flag is its option's name, with hyphens.
  static const std::map<std::string_view, std::string_view> renamed{
      {"inputs", "input"},   {"outputs", "output"},       {"shapes", "shape"},
      {"limits", "limit"},   {"replacements", "replace"}, {"id_columns", "id-column"},
      {"targets", "target"}, {"measured", "measure"},     {"predicted", "table"},
      {"source", "input"},
  };
  const auto found = renamed.find(mention.name);
  std::string flag = text("--", found == renamed.end() ? mention.name : found->second);
  std::ranges::replace(flag, '_', '-');

  const std::string argument =
      mention.key.empty() ? text(mention.value) : text(mention.key, '=', mention.value);
  if (argument.empty()) return flag;
  // An expression has characters that a shell would interpret.
  return mention.name == "replacements" ? text(flag, " '", argument, '\'')
                                        : text(flag, ' ', argument);
}

}  // namespace netlift::cli
