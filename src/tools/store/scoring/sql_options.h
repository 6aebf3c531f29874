#pragma once

#include <string>

#include "base/option.h"

namespace netlift::store {

/// How both extensions spell an option in a message. No SQL function takes options: they are stored
/// with a model when it is added, so the text sends the user to `netlift store add`.
std::string spell_for_sql(const OptionMention& mention);

}  // namespace netlift::store
