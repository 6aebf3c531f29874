#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "tensor/shape.h"

namespace netlift {

/// A shape as the public API spells it, with `free_size` for each size that is no number.
std::vector<std::int64_t> public_sizes(const Shape& shape);
Shape from_public_sizes(std::span<const std::int64_t> sizes);

/// The shape with `batch` for its first size, if that is free.
Shape with_batch(const Shape& shape, std::int64_t batch);
/// The same for the input `name`. Fails, with advice, if another size is free too.
Shape fixed_by_batch(std::string_view name, const Shape& shape, std::int64_t batch);

}  // namespace netlift
