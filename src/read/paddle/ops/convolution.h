#pragma once

#include <functional>
#include <span>

#include "ops/window.h"
#include "read/paddle/ops/op_reader.h"

namespace netlift::paddle {

/// The op's strides, dilations and padding, for a kernel of these sizes.
ops::Window window_of(OpReader& op, std::span<const std::int64_t> kernel);

/// Calls `build` with a window whose SAME padding is replaced by explicit amounts. Those may depend
/// on the size of the first operand, [batch, spatial..., channels], so the call may be deferred.
/// The result has the same layout, with `channels` channels.
Wire with_explicit_padding(
    const ops::Window& window, const Integers& kernel, const std::vector<Wire>& operands,
    const Dim& channels,
    const std::function<Wire(const ops::Window&, const std::vector<Wire>&)>& build);

}  // namespace netlift::paddle
