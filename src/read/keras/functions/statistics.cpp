// Quantiles, counts in bins, and covariances.

#include <algorithm>
#include <cmath>

#include "base/option.h"
#include "ops/conv.h"
#include "read/keras/functions/arguments.h"
#include "tensor/extents.h"

namespace netlift::keras::functions {
namespace {

// The value at each fractional position along the last axis of the sorted `rows`.
Wire at_positions(Wire rows, Wire position, const std::string& method) {
  const auto at = [&](Wire index) { return take_along(rows, int64(index), -1); };
  if (method == "nearest") return at(round(position));
  const Wire lower = at(floor(position));
  if (method == "lower") return lower;
  const Wire higher = at(ceil(position));
  if (method == "higher") return higher;
  if (method == "midpoint") return (lower + higher) * 0.5;
  if (method != "linear") not_supported("the method \"", method, "\" is not supported");
  const Wire fraction = cast(position - floor(position), rows.dtype());
  return select(equal(lower, higher), lower, lower + (higher - lower) * fraction);
}

// `whole` is the value of q that means the maximum: 1 for quantiles and 100 for percentiles. It is
// 0 for the median, which takes no q.
FunctionBuilder quantiles(double whole, bool skips_nan) {
  return [=](Arguments& in) {
    const Wire x = in.floats();
    Wire fractions = x.scalar(0.5);
    if (whole == 1) fractions = in.tensor(in.get(1, "q"));
    if (whole > 1) fractions = in.tensor(in.get(1, "q"), DType::float32) / whole;
    const Axes axes = in.axes(in.settings["axis"], x);
    const int others = x.rank() - static_cast<int>(axes.size());
    const Wire rows =
        sort_along(merge_axes(transpose(x, order_with_last(axes, x.rank())), others, x.rank()), -1)
            .first;

    // The position is computed in Keras's dtype, because rounding decides which element it selects.
    const DType dtype = skips_nan ? x.dtype() : DType::float64;
    const Wire numbers = sum(int64(equal(rows, rows)), {-1}, true);
    const Wire last = cast(maximum(numbers - 1, 0), dtype);
    const Wire position = clamp(last * flatten(cast(fractions, dtype)), last.scalar(0), last);
    Wire y = at_positions(rows, position, in.word("method", "linear"));
    if (!skips_nan) y = masked_fill(y, numbers < length_of(rows, -1), NAN);

    y = move_axis(y, -1, 0);
    if (in.keeps_axes()) {
      Axes kept = axes;
      for (std::int64_t& axis : kept) axis = resolve_axis(axis, x.rank()) + 1;
      y = unsqueeze(y, kept);
    }
    return reshape(y, {shape_of(fractions), sizes_of(y, 1, y.rank())});
  };
}

KerasTensors histogram(Arguments& in) {
  const bool is_old = in.is_keras_before({3, 16});
  require(!is_old || is_float(in.x().dtype()), "before Keras 3.16 it takes only floats");
  const Wire x = flatten(in.floats());
  const Json range = in.settings["range"];
  Wire low = range ? in.tensor(range.at(0), x.dtype()) : reduce(Reduction::min, x, {0});
  Wire high = range ? in.tensor(range.at(1), x.dtype()) : reduce(Reduction::max, x, {0});
  if (!is_old) {
    const Wire margin = only_where(equal(low, high), x.scalar(0.5));
    low = low - margin;
    high = high + margin;
  }
  const std::int64_t bins = in.settings.count("bins", 10);
  const Wire edges = linspace(low, high, as_scalar(x.integers({bins + 1})));
  const Wire bin = search_sorted(slice(edges, 0, 1, -1), x, true);
  const Wire counted = cast((x >= low) & (x <= high), x.dtype());
  return std::vector{reduce_segments(Update::add, counted, bin, x.integers({bins}), x.scalar(0)),
                     edges};
}

// Keras counts within each row, and TensorFlow does so only if it is given the last axis.
KerasTensors bincount(Arguments& in) {
  in.settings.require_false("sparse");
  const bool by_row = (in.is_keras() || in.settings.integer("axis", 0) == -1) && in.x().rank() == 2;
  const Wire x = int64(in.x());
  Wire weights = int32(x).scalar(1);
  if (const Json given = in.settings["weights"]) {
    weights = in.is_keras() ? in.promoted({given, in.first()}, ScalarPromotion::strong)[0]
                            : in.tensor(given);
  }
  Wire length = reduce(Reduction::max, concat({flatten(x), x.integers({-1})}, 0), {0}) + 1;
  length = maximum(length, in.tensor_or(in.settings["minlength"], 0, x));
  if (const Json most = in.settings["maxlength"])
    length = minimum(length, in.tensor(most, x.dtype()));

  const Wire rows = by_row ? length_of(x, 0) : x.scalar(1);
  const Wire bin = by_row ? x + unsqueeze(arange(rows), {1}) * length : x;
  const Wire checked = with_check(masked_fill(bin, x >= length, -1), x >= 0, "a value is negative");
  const bool is_binary = in.settings.flag("binary_output");
  const Wire counts =
      reduce_segments(is_binary ? Update::max : Update::add, broadcast_like(weights, x), checked,
                      rows * length, weights.scalar(0));
  const Wire y = by_row ? reshape(counts, {rows, length}) : counts;
  const DType dtype = in.dtype(in.settings["dtype"], y.dtype());
  return in.settings["weights"] ? y : cast(y, dtype);
}

// Each row is a variable, and each column an observation.
Wire covariances(Wire x) {
  if (x.rank() == 1) x = unsqueeze(x, {0});
  const Wire centred = x - mean(x, {-1}, true);
  return matmul(centred, matrix_transpose(centred)) / (cast(length_of(x, -1), x.dtype()) - 1);
}

KerasTensors covariance(Arguments& in) {
  const Wire y = covariances(in.floats());
  if (y.shape()[0] == 1) return reshape(y, {});
  return with_check(
      y, ~equal(size_of(y, 0), 1),
      text("for one row its result has another rank; fix the sizes with ", option("shapes")));
}

KerasTensors correlation_coefficients(Arguments& in) {
  const Wire products = covariances(in.floats());
  const Wire spreads = sqrt(diagonal_of(products));
  const Wire y = clamp(products / (unsqueeze(spreads, {-1}) * spreads), -1, 1);
  return in.x().rank() == 1 ? reshape(y, {}) : y;
}

// Before 3.13 Keras kept the first vector's length for "same", and gave a lone number as a scalar.
KerasTensors correlate(Arguments& in) {
  const auto [a, b] = in.float_pair(ScalarPromotion::strong);
  require(a.rank() == 1 && b.rank() == 1, "it takes two vectors");
  const std::int64_t n = a.shape()[0].number();
  const std::int64_t m = b.shape()[0].number();
  const ops::Conv op{{.before = {m - 1}, .after = {m - 1}}};
  const Wire full = flatten(emit(op, {unsqueeze(a, {0, 2}), unsqueeze(b, {1, 2})}));
  const std::string mode = in.word("mode", "valid");
  const auto [shorter, longer] = std::minmax(n, m);
  Wire y = full;
  const bool is_early = in.is_keras_before({3, 13});
  if (mode == "valid") {
    y = slice(full, 0, shorter - 1, longer);
  } else if (mode == "same" && is_early) {
    y = slice(full, 0, m / 2, m / 2 + n);
  } else if (mode == "same") {
    const bool starts_later = n < m && !in.is_keras_before({3, 16});
    const std::int64_t start = (shorter - (starts_later ? 0 : 1)) / 2;
    y = slice(full, 0, start, start + longer);
  } else if (mode != "full") {
    not_supported("the mode \"", mode, "\" is not supported");
  }
  return is_early && y.shape()[0] == 1 ? squeeze(y, {0}) : y;
}

}  // namespace

FunctionEntries statistics_functions() {
  return {
      {"Median", quantiles(0, false)},
      {"Nanmedian", quantiles(0, true)},
      {"Quantile", quantiles(1, false)},
      {"Nanquantile", quantiles(1, true)},
      {"Percentile", quantiles(100, false)},
      {"Nanpercentile", quantiles(100, true)},
      {"Histogram", histogram},
      {"Bincount tf.bincount", bincount},
      {"Cov", covariance},
      {"Corrcoef", correlation_coefficients},
      {"Correlate", correlate},
  };
}

}  // namespace netlift::keras::functions
