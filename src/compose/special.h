#pragma once

#include "compose/wire.h"
#include "ops/special.h"

namespace netlift {

inline Wire special(ops::Special::Function function, const std::vector<Wire>& arguments) {
  return emit(ops::Special{function}, arguments);
}

}  // namespace netlift
