#include "tensor/free_sizes.h"

#include "base/fail.h"
#include "base/option.h"
#include "netlift/options.h"

namespace netlift {

std::vector<std::int64_t> public_sizes(const Shape& shape) {
  std::vector<std::int64_t> sizes;
  for (const Dim& dim : shape.dims()) sizes.push_back(dim.is_number() ? dim.number() : free_size);
  return sizes;
}

Shape from_public_sizes(std::span<const std::int64_t> sizes) {
  std::vector<Dim> dims;
  for (const std::int64_t size : sizes) dims.push_back(size == free_size ? Dim::unknown() : size);
  return dims;
}

Shape with_batch(const Shape& shape, std::int64_t batch) {
  const bool is_free = shape.is_ranked() && shape.rank() > 0 && !shape[0].is_number();
  return is_free ? shape.with(0, batch) : shape;
}

Shape fixed_by_batch(std::string_view name, const Shape& shape, std::int64_t batch) {
  Shape fixed = with_batch(shape, batch);
  if (fixed.is_fixed()) return fixed;
  fail("input \"", name, "\" has the free shape ", shape, "; fix it with ",
       option("shapes", name, "SIZE,SIZE,..."));
}

}  // namespace netlift
