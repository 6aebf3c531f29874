#include "backends/cpu/kernels/along_axis.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/along_axis.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/fold-inl.h"
#include "backends/cpu/kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {
namespace {

// Calls `visit(outer, column, count)` for each vector of columns in the bundles.
template <class Visit>
HWY_INLINE void for_each_column_vector(const AxisSplit& shape, Range bundles, Visit visit) {
  const std::int64_t across = ceil_div(shape.inner, bundle_width);
  for (std::int64_t bundle = bundles.begin; bundle < bundles.end; ++bundle) {
    const std::int64_t first = bundle % across * bundle_width;
    for_each_vector(std::min(bundle_width, shape.inner - first),
                    [&](std::int64_t at, std::int64_t count)
                        NETLIFT_INLINE_LAMBDA { visit(bundle / across, first + at, count); });
  }
}

template <class Fold>
void fold_axis(const AxisSplit& shape, float divisor, const float* input, float* output,
               Range bundles) {
  const std::int64_t length = shape.length;
  const std::int64_t inner = shape.inner;
  if (inner == 1) {
    for (std::int64_t row = bundles.begin; row < bundles.end; ++row) {
      const auto term = [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
        return load(input + row * length + at, count);
      };
      output[row] = fold_row<Fold>(length, term) / divisor;
    }
    return;
  }
  const auto fold_columns = [&](std::int64_t outer, std::int64_t column,
                                std::int64_t count) NETLIFT_INLINE_LAMBDA {
    const float* top = input + outer * length * inner + column;
    const Vector total = fold_terms<Fold>(length, [&](std::int64_t row) NETLIFT_INLINE_LAMBDA {
      return load(top + row * inner, count);
    });
    store(total / splat(divisor), output + outer * inner + column, count);
  };
  for_each_column_vector(shape, bundles, fold_columns);
}

// These two let one softmax serve both memory layouts: a single line whose elements are adjacent,
// and several strided lines side by side in the lanes of a vector. `fold` and `visit` call a
// function with the offset and the number of elements of each vector.
struct AdjacentLine {
  template <class Fold, class Term>
  HWY_INLINE Vector fold(Fold /*kind*/, Term term) const {
    return splat(fold_row<Fold>(length, term));
  }
  template <class Visit>
  HWY_INLINE void visit(Visit each) const {
    for_each_vector(length, each);
  }

  std::int64_t length;
};

struct StridedLines {
  template <class Fold, class Term>
  HWY_INLINE Vector fold(Fold /*kind*/, Term term) const {
    return fold_terms<Fold>(
        length, [&](std::int64_t row) NETLIFT_INLINE_LAMBDA { return term(row * step, count); });
  }
  template <class Visit>
  HWY_INLINE void visit(Visit each) const {
    for (std::int64_t row = 0; row < length; ++row) each(row * step, count);
  }

  std::int64_t length;
  std::int64_t step;
  std::int64_t count;
};

// log(1 + x) for a finite x >= 0. The second term makes up for the rounding of 1 + x.
HWY_INLINE Vector log1p(Vector x) {
  const Vector sum = splat(1) + x;
  return log(sum) + (x - (sum - splat(1))) / sum;
}

template <class Lines>
void softmax_lines(bool is_log, Lines lines, const float* input, float* output) {
  const auto value = [&](std::int64_t at, std::int64_t count)
                         NETLIFT_INLINE_LAMBDA { return load(input + at, count); };
  const Vector peak = lines.fold(Largest{}, value);
  if (!is_log) {
    const Vector total =
        lines.fold(Sum{}, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
          const Vector power = decay_plus(peak - value(at, count), zeros());
          store(power, output + at, count);
          return power;
        });
    const Vector factor = splat(1) / total;
    lines.visit([&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
      store(load(output + at, count) * factor, output + at, count);
    });
    return;
  }
  // The largest element adds exactly 1 to the sum. That 1 is left to log1p, because adding it here
  // would round a tiny remainder away.
  const Vector ties =
      lines.fold(Sum{}, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
        return hn::IfThenElseZero(hn::Eq(value(at, count), peak), splat(1));
      });
  const Vector rest =
      lines.fold(Sum{}, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
        const Vector gap = peak - value(at, count);
        return hn::IfThenZeroElse(hn::Eq(gap, zeros()), decay_plus(gap, zeros()));
      });
  const Vector log_total = log1p(rest + (ties - splat(1)));
  lines.visit([&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
    store((value(at, count) - peak) - log_total, output + at, count);
  });
}

}  // namespace

void reduce_bundles(Reduction reduction, const AxisSplit& shape, const float* input, float* output,
                    Range bundles) {
  switch (reduction) {
    case Reduction::sum: return fold_axis<Sum>(shape, 1, input, output, bundles);
    case Reduction::mean: return fold_axis<Sum>(shape, shape.length, input, output, bundles);
    case Reduction::min: return fold_axis<Smallest>(shape, 1, input, output, bundles);
    case Reduction::max: return fold_axis<Largest>(shape, 1, input, output, bundles);
  }
}

void softmax_bundles(bool is_log, const AxisSplit& shape, const float* input, float* output,
                     Range bundles) {
  if (shape.inner == 1) {
    for (std::int64_t row = bundles.begin; row < bundles.end; ++row) {
      const std::int64_t at = row * shape.length;
      softmax_lines(is_log, AdjacentLine{shape.length}, input + at, output + at);
    }
    return;
  }
  for_each_column_vector(shape, bundles,
                         [&](std::int64_t outer, std::int64_t column, std::int64_t count) {
                           const std::int64_t at = outer * shape.length * shape.inner + column;
                           softmax_lines(is_log, StridedLines{shape.length, shape.inner, count},
                                         input + at, output + at);
                         });
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(reduce_bundles);
HWY_EXPORT(softmax_bundles);

void reduce(Reduction reduction, const AxisSplit& shape, const float* input, float* output,
            Range bundles) {
  HWY_DYNAMIC_DISPATCH(reduce_bundles)(reduction, shape, input, output, bundles);
}

void softmax(bool is_log, const AxisSplit& shape, const float* input, float* output,
             Range bundles) {
  HWY_DYNAMIC_DISPATCH(softmax_bundles)(is_log, shape, input, output, bundles);
}

}  // namespace netlift::kernels
#endif
