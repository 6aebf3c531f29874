#pragma once

#include <string>

#include "base/option.h"

namespace netlift::cli {

/// One of the library's options as it is typed on the command line, such as `--limit memory=SIZE`.
std::string spell_as_flag(const OptionMention& mention);

}  // namespace netlift::cli
