#pragma once

#include <complex>
#include <cstdint>

#include "netlift/tensor.h"

namespace netlift {

using Complex = std::complex<double>;

/// Reads a tensor of any dtype as `Wide`, converting as Tensor::cast does.
///
/// `Wide` is double, Complex, std::int64_t or std::uint64_t: the type that holds every value of a
/// family of dtypes. Reference code is written once for `Wide` rather than for each dtype, and
/// integers stay exact because they never pass through a float.
template <class Wide>
class ElementReader {
 public:
  explicit ElementReader(const Tensor& tensor);
  Wide operator[](std::int64_t index) const { return load_(data_, index); }

 private:
  const void* data_;
  Wide (*load_)(const void*, std::int64_t);
};

/// Writes `Wide` values into a tensor of any dtype, converting as Tensor::cast does.
template <class Wide>
class ElementWriter {
 public:
  explicit ElementWriter(Tensor& tensor);
  void set(std::int64_t index, Wide value) const { store_(data_, index, value); }

 private:
  void* data_;
  void (*store_)(void*, std::int64_t, Wide);
};

/// Dispatches on a dtype: calls `action` with a zero of the wide type for `dtype`.
template <class Action>
void with_wide_type(DType dtype, Action&& action) {
  if (is_float(dtype)) return action(double{});
  if (dtype == DType::complex64) return action(Complex{});
  if (dtype == DType::uint64) return action(std::uint64_t{});
  return action(std::int64_t{});
}

/// Converts every element of `from` into `to`, which must have as many elements.
void convert(const Tensor& from, Tensor& to);

/// A tensor that holds `value` everywhere.
Tensor filled(DType dtype, std::vector<std::int64_t> shape, double value);

/// The elements of an integer tensor.
std::vector<std::int64_t> integers_of(const Tensor& tensor);

}  // namespace netlift
