#pragma once

#include <string_view>

#include "netlift/table.h"

namespace netlift::pipeline {

/// Fails unless all names and cells are UTF-8. JSON would turn each other byte into U+FFFD, and so
/// make different ids equal. `advice` ends the message.
void require_utf8_ids(const TextColumns& ids, std::string_view advice);

}  // namespace netlift::pipeline
