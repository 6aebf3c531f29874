#pragma once

#include <functional>
#include <span>

#include "ops/window.h"
#include "read/paddle/ops/op_reader.h"

namespace netlift::paddle {

/// The op's strides, dilations and padding, for a kernel of these sizes.
ops::Window window_of(Call& op, std::span<const std::int64_t> kernel);

/// What `build` makes of the operands and of the window with its SAME padding in numbers. That may
/// have to wait for the size of the first operand, [batch, spatial..., channels]. The result is
/// such images too, with `channels`.
Wire with_given_padding(
    const ops::Window& window, const Integers& kernel, const std::vector<Wire>& operands,
    const Dim& channels,
    const std::function<Wire(const ops::Window&, const std::vector<Wire>&)>& build);

}  // namespace netlift::paddle
