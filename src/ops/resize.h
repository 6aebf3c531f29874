#pragma once

#include "graph/op.h"

namespace netlift::ops {

/// (x, sizes) -> x resampled along each of `axes` to its integer size. Only `nearest` takes
/// tensors that are not floats.
struct Resize {
  static constexpr std::string_view name = "Resize";
  static constexpr Traits traits{.shape_inputs = inputs_at(1)};
  enum class Method : std::uint8_t {
    nearest,
    linear,
    cubic,
    area,
    lanczos3,
    lanczos5,
    gaussian,
    mitchell
  };
  /// Where output element i lies in the input, with scale = input size / output size.
  enum class Grid : std::uint8_t {
    half_pixel,           // (i + 0.5) * scale - 0.5
    asymmetric,           // i * scale
    align_corners,        // i * (input size - 1) / (output size - 1)
    half_pixel_or_first,  // As half_pixel, but a lone output lies on the first element.
  };
  /// Which element `nearest` takes for a position between two.
  enum class Rounding : std::uint8_t { half_up, half_down, down, up };

  std::vector<std::int64_t> axes;
  Method method = Method::linear;
  Grid grid = Grid::half_pixel;
  Rounding rounding = Rounding::half_up;
  /// The cubic kernel's slope at distance 1.
  double cubic_slope = -0.5;
  /// Taps outside the input are dropped and the rest rescaled; otherwise they repeat the edge.
  bool drops_outside = false;
  /// When shrinking, the kernel widens by the scale.
  bool antialias = false;
  /// If not 0, positions are rounded to this many steps between two elements, as a kernel that
  /// reads its weights from a table does.
  int table_steps = 0;
  /// Positions are divided by output size / input size, which rounds differently from multiplying
  /// by `scale`. A position within 1e-6 of halfway between two elements is then taken to be
  /// halfway.
  bool divides = false;
  /// If not 0, the exact scale factor from which the output size was rounded. It replaces output
  /// size / input size on every axis.
  /// Without `divides`, `scale` is its reciprocal. The grid must not align corners.
  double factor = 0;
  /// Added to every position, unless the axis `divides` and keeps its size.
  double shift = 0;
  /// If not 0, replaces `scale` where `antialias` widens the kernel.
  double antialias_scale = 0;

  /// How one axis is resampled: output i is the sum over t < width of
  /// `weights[i * width + t]` times input `indices[i * width + t]`.
  struct Taps {
    std::int64_t width = 0;
    std::vector<std::int64_t> indices;
    std::vector<double> weights;
  };
  Taps taps(std::int64_t input_size, std::int64_t output_size) const;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
