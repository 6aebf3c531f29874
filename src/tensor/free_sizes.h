#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "tensor/shape.h"

namespace netlift {

/// Converts to and from the public API's shapes, in which `free_size` (-1) marks a free size.
std::vector<std::int64_t> public_sizes(const Shape& shape);
Shape from_public_sizes(std::span<const std::int64_t> sizes);

/// The shape with `batch` for its first size, if that is free.
Shape with_batch(const Shape& shape, std::int64_t batch);
/// `with_batch` for the input `name`. Fails, naming the option to set, if another size is free too.
Shape fixed_by_batch(std::string_view name, const Shape& shape, std::int64_t batch);

}  // namespace netlift
