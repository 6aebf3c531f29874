#pragma once

#include <array>

namespace netlift::kernels {

/// The matrices with which `points` multiplications give four outputs of a filter that has
/// `points - 3` taps, where a direct convolution takes four for each tap.
///
/// A convolution is a product of polynomials. So both are evaluated at some points, multiplied
/// there, and the product is interpolated. The last point is infinity, which stands for the leading
/// coefficient.
template <int points>
struct ToomCook {
  static constexpr int outputs = 4;
  static constexpr int taps = points - outputs + 1;
  template <int rows, int columns>
  using Matrix = std::array<std::array<float, columns>, rows>;

  /// From the inputs, and from the taps, to their values at the points.
  Matrix<points, points> input{};
  Matrix<points, taps> kernel{};
  /// From the products at the points to the outputs.
  Matrix<outputs, points> output{};
  /// From a kernel's values at the first `taps` points back to its taps.
  Matrix<taps, taps> kernel_inverse{};

  constexpr ToomCook() {
    for (int point = 0; point < points; ++point) {
      const Polynomial vanishing = with_roots(finite, point);
      for (int at = 0; at < points; ++at) input[point][at] = static_cast<float>(vanishing[at]);
    }
    for (int point = 0; point < finite; ++point) {
      double power = 1;
      for (int degree = 0; degree < outputs || degree < taps; ++degree, power *= place(point)) {
        if (degree < taps)
          kernel[point][degree] = static_cast<float>(power / distances(finite, point));
        if (degree < outputs) output[degree][point] = static_cast<float>(power);
      }
    }
    kernel[finite][taps - 1] = output[outputs - 1][finite] = 1;
    for (int point = 0; point < taps; ++point) {
      const Polynomial lagrange = with_roots(taps, point);
      for (int tap = 0; tap < taps; ++tap) {
        kernel_inverse[tap][point] =
            static_cast<float>(lagrange[tap] * distances(finite, point) / distances(taps, point));
      }
    }
  }

 private:
  static constexpr int finite = points - 1;
  // The constant coefficient comes first.
  using Polynomial = std::array<double, points>;

  // Points near 1 in size keep the rounding errors small.
  static constexpr double place(int point) {
    constexpr std::array few{0.0, 0.625, -0.625, 1.5, -1.5};
    constexpr std::array many{0.0, 1.0, -1.0, 0.5, -0.5, 2.0, -2.0};
    return points == 6 ? few[point] : many[point];
  }

  // The polynomial that is zero at the first `count` points, except at `skipped`.
  static constexpr Polynomial with_roots(int count, int skipped) {
    Polynomial result{1};
    for (int point = 0; point < count; ++point) {
      if (point == skipped) continue;
      for (int at = points - 1; at >= 0; --at)
        result[at] = (at > 0 ? result[at - 1] : 0) - place(point) * result[at];
    }
    return result;
  }

  // That polynomial's value at the skipped point.
  static constexpr double distances(int count, int skipped) {
    double product = 1;
    for (int point = 0; point < count; ++point)
      product *= point == skipped ? 1 : place(skipped) - place(point);
    return product;
  }
};

}  // namespace netlift::kernels
