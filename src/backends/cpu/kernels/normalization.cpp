#include "backends/cpu/kernels/normalization.h"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/normalization.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/fold-inl.h"

// The variance is computed in a second pass, after the mean. The one-pass formula,
// mean(x^2) - mean(x)^2, loses all its digits for data far from zero.

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE Vector apply_affine(Vector x, const NormalizationOperands& operands, std::int64_t column,
                               std::int64_t count) {
  if (operands.scale != nullptr) x *= load(operands.scale + column, count);
  if (operands.offset != nullptr) x += load(operands.offset + column, count);
  return x;
}

// Sets every column of a group to the mean of the group's sums.
void average_groups(const Normalization& shape, float* sums, Range groups) {
  for (std::int64_t group = groups.begin; group < groups.end; ++group) {
    float* first = sums + group * shape.width;
    const double total = std::accumulate(first, first + shape.width, 0.0);
    std::fill_n(first, shape.width, static_cast<float>(total / (shape.rows * shape.width)));
  }
}

// The means and the inverse deviations of some groups of one item, repeated for each column.
void measure_groups(const Normalization& shape, const float* input, float* means, float* factors,
                    Range groups) {
  const std::int64_t step = shape.columns();
  const std::int64_t first = groups.begin * shape.width;
  const std::int64_t size = groups.size() * shape.width;
  if (shape.centers) {
    for_each_vector(size, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
      const auto term = [&](std::int64_t row) NETLIFT_INLINE_LAMBDA {
        return load(input + row * step + first + at, count);
      };
      store(fold_terms<Sum>(shape.rows, term), means + first + at, count);
    });
    average_groups(shape, means, groups);
  } else {
    std::fill_n(means + first, size, 0.0F);
  }
  for_each_vector(size, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
    const Vector mean = load(means + first + at, count);
    const auto term = [&](std::int64_t row) NETLIFT_INLINE_LAMBDA {
      const Vector deviation = load(input + row * step + first + at, count) - mean;
      return deviation * deviation;
    };
    store(fold_terms<Sum>(shape.rows, term), factors + first + at, count);
  });
  average_groups(shape, factors, groups);
  for (std::int64_t column = first; column < first + size; ++column) {
    factors[column] = 1 / std::sqrt(factors[column] + shape.epsilon);
  }
}

}  // namespace

// With one row, each group is contiguous. `groups` is numbered across the whole batch.
void normalize_contiguous(const Normalization& shape, const NormalizationOperands& operands,
                          Range groups) {
  const std::int64_t width = shape.width;
  for (std::int64_t group = groups.begin; group < groups.end; ++group) {
    const float* input = operands.input + group * width;
    const auto value = [&](std::int64_t at, std::int64_t count)
                           NETLIFT_INLINE_LAMBDA { return load(input + at, count); };
    const Vector mean = splat(shape.centers ? fold_row<Sum>(width, value) / width : 0);
    const auto square = [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
      const Vector deviation = value(at, count) - mean;
      return deviation * deviation;
    };
    const Vector factor =
        splat(1 / std::sqrt(fold_row<Sum>(width, square) / width + shape.epsilon));
    const std::int64_t column = group % shape.groups * width;
    for_each_vector(width, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
      store(apply_affine((value(at, count) - mean) * factor, operands, column + at, count),
            operands.output + group * width + at, count);
    });
  }
}

// Finds the statistics of groups that span several rows. `groups` is numbered across the whole
// batch.
void measure_strided(const Normalization& shape, const float* input, float* statistics,
                     Range groups) {
  for (std::int64_t item = groups.begin / shape.groups; item * shape.groups < groups.end; ++item) {
    float* means = statistics + 2 * item * shape.columns();
    measure_groups(shape, input + item * shape.rows * shape.columns(), means,
                   means + shape.columns(),
                   {std::max<std::int64_t>(groups.begin - item * shape.groups, 0),
                    std::min(groups.end - item * shape.groups, shape.groups)});
  }
}

// Applies those statistics. `rows` is numbered across the whole batch.
void normalize_strided(const Normalization& shape, const NormalizationOperands& operands,
                       const float* statistics, Range rows) {
  const std::int64_t columns = shape.columns();
  for (std::int64_t row = rows.begin; row < rows.end; ++row) {
    const float* means = statistics + 2 * (row / shape.rows) * columns;
    for_each_vector(columns, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
      const Vector x = load(operands.input + row * columns + at, count) - load(means + at, count);
      store(apply_affine(x * load(means + columns + at, count), operands, at, count),
            operands.output + row * columns + at, count);
    });
  }
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(normalize_contiguous);
HWY_EXPORT(measure_strided);
HWY_EXPORT(normalize_strided);

void normalize(const Normalization& shape, const NormalizationOperands& operands, float* scratch,
               ThreadPool& pool) {
  const std::int64_t groups = shape.outer * shape.groups;
  if (shape.rows == 1) {
    pool.split(groups, 64 + shape.width / 2, [&](Range range) {
      HWY_DYNAMIC_DISPATCH(normalize_contiguous)(shape, operands, range);
    });
    return;
  }
  // Threads take whole vectors of columns, so that no cache line is read by two of them.
  const std::int64_t together = std::max<std::int64_t>(1, 16 / shape.width);
  pool.split((groups + together - 1) / together, shape.rows * shape.width * together / 4,
             [&](Range range) {
               const Range taken{range.begin * together, std::min(range.end * together, groups)};
               HWY_DYNAMIC_DISPATCH(measure_strided)(shape, operands.input, scratch, taken);
             });
  pool.split(shape.outer * shape.rows, 16 + shape.columns() / 4, [&](Range range) {
    HWY_DYNAMIC_DISPATCH(normalize_strided)(shape, operands, scratch, range);
  });
}

}  // namespace netlift::kernels
#endif
