#include "compose/require.h"

#include <algorithm>

#include "base/fail.h"

namespace netlift {

Wire with_check(Wire x, Wire condition, const std::string& otherwise) {
  const Constant& known = condition.fact().constant;
  if (!known.has_values()) return emit(ops::Require{otherwise}, {x, condition});
  require(std::ranges::count(known.tensor().values<bool>(), false) == 0, otherwise);
  return x;
}

}  // namespace netlift
