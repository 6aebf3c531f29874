#include "ops/convolve.h"

#include "ops/products.h"

namespace netlift::ops {

std::vector<std::int64_t> checked_kernel_size(const Shape& x, const Shape& kernel,
                                              std::int64_t groups) {
  require(kernel.rank() >= 3, "a filter needs three axes or more, not ", kernel);
  require(x.rank() == kernel.rank(), "a ", kernel.rank() - 2, "-D filter needs an input of ",
          kernel.rank(), " axes, not ", x);
  require(groups >= 1 && may_equal(floor_div(kernel[-1], groups) * groups, kernel[-1]), "the ",
          kernel[-1], " filters cannot form ", groups, " groups");
  require(may_equal(x[-1], kernel[-2] * groups), "the input has ", x[-1],
          " channels but the filter expects ", kernel[-2] * groups);
  return kernel.part(0, kernel.rank() - 2).sizes();
}

void convolve(const Tensor& x, const Tensor& kernel, std::int64_t groups,
              const WindowGeometries& geometries, SourceOf source_of, Tensor& y) {
  const int spatial_rank = x.rank() - 2;
  const Extents x_strides = strides_of(x.shape());
  const std::int64_t depth = kernel.shape()[spatial_rank];
  const std::int64_t filters = kernel.shape().back();
  const std::int64_t group_filters = filters / groups;
  const Extents taps = std::span(kernel.shape()).first(spatial_rank);

  // Where the channels that a tap reads begin, or nothing if it falls on padding.
  const auto locate = [&](const Extents& pixel, const Extents& tap) -> std::optional<std::int64_t> {
    std::int64_t at = pixel[0] * x_strides[0];
    for (int axis = 0; axis < spatial_rank; ++axis) {
      const std::optional<std::int64_t> index =
          source_of(geometries[axis], pixel[axis + 1], tap[axis]);
      if (!index) return std::nullopt;
      at += *index * x_strides[axis + 1];
    }
    return at;
  };

  std::int64_t y_at = 0;
  for_each_position(std::span(y.shape()).first(spatial_rank + 1), [&](const Extents& pixel) {
    for (std::int64_t group = 0; group < groups; ++group) {
      const std::int64_t end = (group + 1) * group_filters;
      for (std::int64_t filter = group * group_filters; filter < end; filter += sums_at_once) {
        Sums<double> sums(end - filter);
        std::int64_t kernel_at = filter;
        for_each_position(taps, [&](const Extents& tap) {
          if (const std::optional<std::int64_t> at = locate(pixel, tap)) {
            sums.add_product(x, *at + group * depth, kernel, kernel_at, depth, filters);
          }
          kernel_at += depth * filters;
        });
        sums.store(y, y_at + filter);
      }
    }
    y_at += filters;
  });
}

}  // namespace netlift::ops
