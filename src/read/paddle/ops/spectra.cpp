#include <numbers>

#include "compose/complex.h"
#include "compose/deferred.h"
#include "compose/fourier.h"
#include "read/paddle/ops/table.h"

// Complex numbers, Fourier transforms, and the frames of a signal.
namespace netlift::paddle {
namespace {

Wire angle(OpReader& op) {
  const Wire z = as_float(op.any_rank_input());
  if (z.dtype() == DType::complex64) return complex_phase(z);
  return select(z < 0, z.scalar(std::numbers::pi),
                op.is_from_json() ? only_where(is_nan(z), z) : z.scalar(0));
}

Axes fourier_axes(OpReader& op) {
  Axes axes = op.integers("axes");
  require(!axes.empty(), "the axes of the transform are missing");
  return axes;
}

Wire transformed(Wire z, std::span<const std::int64_t> axes, bool is_inverse) {
  for (const std::int64_t axis : axes) z = emit(ops::Fourier{axis, is_inverse}, {z});
  return z;
}

// Scales y as the op's "normalization" asks. `is_divided` says that y has already been divided by
// the size of the signal, as an inverse transform does.
Wire normalized(OpReader& op, Wire y, Wire signal, bool is_divided) {
  const std::string mode = op.string("normalization", "backward");
  require(mode == "backward" || mode == "forward" || mode == "ortho", "the normalization \"", mode,
          "\" is not supported");
  const double wanted = mode == "ortho" ? 0.5 : (mode == "forward") == op.flag("forward") ? 1 : 0;
  const double exponent = (is_divided ? 1 : 0) - wanted;
  if (exponent == 0) return y;
  Wire count = cast(y.integers({1}), DType::float32);
  for (const std::int64_t axis : fourier_axes(op))
    count = count * cast(size_of(signal, axis), DType::float32);
  return y * cast(power(count, exponent), y.dtype());
}

Wire fft(OpReader& op) {
  const Wire x = op.input();
  require(x.dtype() != DType::float64, "its result is complex128, which is not supported");
  const Axes axes = fourier_axes(op);
  const bool is_inverse = !op.flag("forward");
  Wire y = transformed(cast(x, DType::complex64), std::span(axes).last(1), is_inverse);
  if (op.flag("onesided")) y = slice(y, axes.back(), 0, size_of(x, axes.back()) / 2 + 1);
  return normalized(op, transformed(y, std::span(axes).first(axes.size() - 1), is_inverse), x,
                    is_inverse);
}

// A forward transform with a real result is the inverse one of the conjugate.
Wire fft_to_real(OpReader& op) {
  const Axes axes = fourier_axes(op);
  const Wire given = op.flag("forward") ? conjugate(op.input()) : op.input();
  const Wire z =
      move_axis(transformed(given, std::span(axes).first(axes.size() - 1), true), axes.back(), -1);
  const std::int64_t size = op.integer("last_dim_size", 0);
  const auto build = [size](const std::vector<Wire>& in) {
    const std::int64_t own =
        size > 0 ? 0 : in[0].shape().part(in[0].rank() - 1, in[0].rank()).sizes()[0];
    return inverse_real_fourier(in[0], size > 0 ? size : 2 * (own - 1));
  };
  const Wire y = move_axis(once_known(size > 0 || z.shape()[-1].is_number(), {z},
                                      {DType::float32, z.shape().with(-1, Dim::unknown())}, build),
                           -1, axes.back());
  return normalized(op, y, y, true);
}

// Where each sample of each frame lies in the signal, as [frames, samples].
Wire frame_positions(OpReader& op, Wire frames, Wire length) {
  const std::int64_t hop = op.integer("hop_length");
  require(hop > 0, "the hop length ", hop, " must be positive");
  return frame_positions(frames, length, frames.integers({hop}));
}

// On the first axis the frames come before their samples, and on the last axis after them.
Wire frame(OpReader& op) {
  const Wire x = op.input();
  const std::int64_t axis = op.integer("axis", -1);
  const Wire length = op.required_sizes("frame_length");
  const Wire frames = (size_of(x, axis) - length) / op.required_sizes("hop_length") + 1;
  const Wire positions = frame_positions(op, frames, length);
  return take(x, axis == 0 ? positions : transpose(positions, {1, 0}), axis);
}

Wire overlap_add(OpReader& op) {
  const bool is_first = op.integer("axis", -1) == 0;
  const Wire x = is_first ? op.input() : move_axis(move_axis(op.input(), -2, 0), -1, 0);
  const Wire length = (size_of(x, 0) - 1) * op.required_sizes("hop_length") + size_of(x, 1);
  const Wire y = emit(ops::ScatterND{ops::ScatterND::Update::add},
                      {expand(x.scalar(0), {length, sizes_of(x, 2, x.rank())}),
                       unsqueeze(frame_positions(op, size_of(x, 0), size_of(x, 1)), {2}), x});
  return is_first ? y : move_axis(y, 0, -1);
}

}  // namespace

OpFamily spectrum_ops() {
  return {
      {"complex",
       [](OpReader& op) { return make_complex(op.any_rank_input("X"), op.any_rank_input("Y")); },
       "X Y"},
      {"real", [](OpReader& op) { return real_part(op.any_rank_input()); }},
      {"imag", [](OpReader& op) { return imaginary_part(op.any_rank_input()); }},
      {"conj", [](OpReader& op) { return conjugate(op.any_rank_input()); }},
      {"angle", angle},
      {"as_complex",
       [](OpReader& op) { return make_complex(pick(op.input(), -1, 0), pick(op.input(), -1, 1)); }},
      {"as_real",
       [](OpReader& op) {
         return stack({real_part(op.input()), imaginary_part(op.input())}, -1);
       }},
      {"fft_c2c fft_r2c", fft},
      {"fft_c2r", fft_to_real},
      {"frame", frame},
      {"overlap_add", overlap_add},
  };
}

}  // namespace netlift::paddle
