#include "ops/fourier.h"

#include <algorithm>
#include <numbers>

#include "tensor/elements.h"
#include "tensor/extents.h"

namespace netlift::ops {
namespace {

std::int64_t smallest_factor(std::int64_t number) {
  for (std::int64_t factor = 2; factor * factor <= number; ++factor) {
    if (number % factor == 0) return factor;
  }
  return number;
}

// Stockham's algorithm. Before each pass, `values` holds the transforms of length `done` of the
// interleaved subsequences, as [frequency, subsequence].
void transform(const std::vector<Complex>& roots, std::vector<Complex>& values,
               std::vector<Complex>& next) {
  const std::int64_t size = std::ssize(values);
  for (std::int64_t done = 1; done < size; values.swap(next)) {
    const std::int64_t factor = smallest_factor(size / done);
    const std::int64_t left = size / done / factor;
    std::ranges::fill(next, Complex());
    for (std::int64_t frequency = 0; frequency < done * factor; ++frequency) {
      for (std::int64_t part = 0; part < factor; ++part) {
        const Complex root = roots[frequency * part % (done * factor) * left];
        const Complex* source = &values[(frequency % done * factor + part) * left];
        for (std::int64_t at = 0; at < left; ++at) next[frequency * left + at] += root * source[at];
      }
    }
    done *= factor;
  }
}

template <class Read, class Write>
void transform_lanes(const AxisSplit& split, bool is_inverse, Read read, Write write) {
  if (split.lanes() == 0 || split.length == 0) return;
  const auto size = static_cast<double>(split.length);
  std::vector<Complex> roots(split.length);
  for (std::int64_t k = 0; k < split.length; ++k) {
    roots[k] =
        std::polar(1.0, (is_inverse ? 2 : -2) * std::numbers::pi * static_cast<double>(k) / size);
  }
  std::vector<Complex> values(split.length);
  std::vector<Complex> scratch(split.length);
  for (std::int64_t lane = 0; lane < split.lanes(); ++lane) {
    for (std::int64_t k = 0; k < split.length; ++k) values[k] = read(split.at(lane, k));
    transform(roots, values, scratch);
    for (std::int64_t k = 0; k < split.length; ++k)
      write(split.at(lane, k), values[k] / (is_inverse ? size : 1));
  }
}

}  // namespace

std::vector<DType> Fourier::dtypes(Facts in) const {
  require(in[0].dtype == DType::complex64, "expected complex numbers but found ", in[0].dtype);
  return {DType::complex64};
}

std::vector<Shape> Fourier::shapes(Facts in) const {
  resolve_axis(axis, in[0].shape.rank());
  return {in[0].shape};
}

void Fourier::run(Inputs in, Outputs out) const {
  const ElementReader<Complex> z(in[0]);
  const ElementWriter<Complex> y(out[0]);
  transform_lanes(
      split_at(in[0].shape(), resolve_axis(axis, in[0].rank())), is_inverse,
      [&](std::int64_t at) { return z[at]; },
      [&](std::int64_t at, Complex value) { y.set(at, value); });
}

std::vector<DType> Fourier64::dtypes(Facts in) const {
  require(in[0].dtype == DType::float64, "expected float64 but found ", in[0].dtype);
  return {DType::float64};
}

std::vector<Shape> Fourier64::shapes(Facts in) const {
  const Shape& x = in[0].shape;
  require(resolve_axis(axis, x.rank()) < x.rank() - 1 && may_equal(x[-1], 2),
          "cannot transform axis ", axis, " of the pairs ", x);
  return {x};
}

void Fourier64::run(Inputs in, Outputs out) const {
  const std::span<const double> x = in[0].values<double>();
  const std::span<double> y = out[0].values<double>();
  transform_lanes(
      split_at(std::span(in[0].shape()).first(in[0].rank() - 1), resolve_axis(axis, in[0].rank())),
      is_inverse, [&](std::int64_t at) { return Complex(x[2 * at], x[2 * at + 1]); },
      [&](std::int64_t at, Complex value) {
        y[2 * at] = value.real();
        y[2 * at + 1] = value.imag();
      });
}

}  // namespace netlift::ops
