#pragma once

#include <string_view>
#include <vector>

#include "compose/wire.h"

namespace netlift {

/// Adds the nodes of a NumPy-like expression such as `x / 127.5 - 1` or `mean(x0 * w0, axis=1)`.
///
/// `x0`, `x1`, ... are the inputs, of which there is at least one, and `w0`, `w1`, ... the weights;
/// a lone one is also `x` or `w`. docs/expressions.md describes the language.
Wire expression(std::string_view text, const std::vector<Wire>& inputs,
                const std::vector<Wire>& weights);

}  // namespace netlift
