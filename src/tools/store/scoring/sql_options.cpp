#include "tools/store/scoring/sql_options.h"

#include <algorithm>
#include <map>

#include "base/fail.h"

namespace netlift::store {

std::string spell_for_sql(const OptionMention& mention) {
  if (mention.name == "limits") {
    return text("netlift's command or library, as SQL has no setting for the limit \"", mention.key,
                '"');
  }
  // A row can feed only the model's inputs, and giving a tensor a shape makes it one of them.
  if (mention.name == "inputs") {
    return text("an added input (name ", mention.key.empty() ? "the tensor" : mention.key, " in ",
                spell_for_sql({"shapes"}), ')');
  }
  static const std::map<std::string_view, std::string_view> renamed{
      {"outputs", "output"}, {"shapes", "shape"}, {"replacements", "replace"}};
  const auto found = renamed.find(mention.name);
  std::string name(found == renamed.end() ? mention.name : found->second);
  std::ranges::replace(name, '_', '-');
  const std::string argument = text(mention.key, mention.key.empty() ? "" : "=", mention.value);
  return text("the \"", name, "\" option of netlift store add",
              argument.empty() ? "" : text(" (", argument, ')'));
}

}  // namespace netlift::store
