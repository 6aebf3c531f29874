#include "compose/complex.h"
#include "compose/gather.h"
#include "compose/sequences.h"
#include "ops/fourier.h"
#include "read/onnx/ops/common.h"
#include "tensor/extents.h"

namespace netlift::onnx {
namespace {

// ONNX has no complex signals: the last axis holds the real part and, optionally, the imaginary
// part. This adds a zero imaginary part where it is missing.
Wire as_real_imaginary_pairs(Wire x) {
  const std::int64_t parts = known_size(x.shape()[-1]);
  require(parts == 1 || parts == 2, "a signal's last axis has size 1 or 2, not ", parts);
  return parts == 2 ? x : with_length(x, x.rank() - 1, x.integers({2}));
}

Wire fourier_transform(Wire parts, int axis, bool is_inverse) {
  if (parts.dtype() == DType::float64) return emit(ops::Fourier64{axis, is_inverse}, {parts});
  const Wire z =
      emit(ops::Fourier{axis, is_inverse}, {make_complex(pick(parts, -1, 0), pick(parts, -1, 1))});
  return stack({real_part(z), imaginary_part(z)}, -1);
}

Wire spectrum(Wire parts, int axis, bool is_one_sided) {
  const Wire whole = fourier_transform(parts, axis, false);
  return is_one_sided ? slice(whole, axis, 0, size_of(parts, axis) / 2 + 1) : whole;
}

Wire read_dft(NodeContext& node) {
  const Wire x = node[0];
  node.declare_outputs({{x.dtype(), Shape::unknown(x.rank())}});
  const std::int64_t given = node.opset() < 20  ? node.integer("axis", 1)
                             : node.optional(2) ? known_integer(node[2])
                                                : -2;
  const int axis = resolve_axis(given, x.rank());
  const bool is_inverse = node.flag("inverse");
  const bool is_one_sided = node.flag("onesided");
  const Wire z = as_real_imaginary_pairs(x);
  const Wire usual = is_inverse && is_one_sided ? (size_of(z, axis) - 1) * 2 : size_of(z, axis);
  const Wire length = node.optional(1) ? size_list(x, {node[1]}) : usual;
  if (!is_inverse) return spectrum(with_length(z, axis, length), axis, is_one_sided);
  if (!is_one_sided) return fourier_transform(with_length(z, axis, length), axis, true);
  // The inverse of a one-sided spectrum first rebuilds the other side from the conjugates.
  const Wire half = with_length(z, axis, length / 2 + 1);
  const Wire conjugates = half * cast(x.integers({1, -1}), x.dtype());
  const Wire mirrored = reverse(slice(conjugates, axis, 1, (length + 1) / 2), axis);
  return slice(fourier_transform(concat({half, mirrored}, axis), axis, true), -1, 0, 1);
}

Wire read_stft(NodeContext& node) {
  Wire x = node[0];
  node.declare_outputs({{x.dtype(), Shape::unknown(4)}});
  if (x.rank() == 2) x = unsqueeze(x, {2});
  const Wire window = node.optional(2);
  const Wire step = int64(as_scalar(node[1]));
  const Wire length = node.optional(3) ? int64(as_scalar(node[3])) : length_of(node[2], 0);
  const Wire count = binary(BinaryFunction::floor_divide, length_of(x, 1) - length, step) + 1;
  const Wire frames = take(x, frame_positions(count, length, step), 1);
  return spectrum(as_real_imaginary_pairs(window ? frames * unsqueeze(window, {1}) : frames), 2,
                  node.flag("onesided", true));
}

// MelWeightMatrix: triangular filters that are evenly spaced on the mel scale, with their corners
// rounded down to whole bins.
Wire read_mel_weights(NodeContext& node) {
  const DType dtype = node.dtype("output_datatype", DType::float32);
  node.declare_outputs({{dtype, Shape::unknown(2)}});
  const auto number = [&](int input) { return cast(as_scalar(node[input]), DType::float64); };
  const auto to_mel = [&](int input) { return unary(UnaryFunction::log1p, number(input) / 700); };
  const Wire steps = cast(arange(node[0] + 2), DType::float64);
  const Wire hertz = 700 * unary(UnaryFunction::expm1,
                                 to_mel(3) + steps * (to_mel(4) - to_mel(3)) / (number(0) + 2));
  const Wire corners = floor((number(1) + 1) * hertz / number(2));
  const Wire peaks = slice(corners, 0, 1, -1);
  const Wire offsets = unsqueeze(cast(arange(node[1] / 2 + 1), DType::float64), {1}) - peaks;
  const Wire one = offsets.scalar(1);
  const Wire rising = 1 + offsets / maximum(peaks - slice(corners, 0, 0, -2), one);
  const Wire falling = 1 - offsets / maximum(slice(corners, 0, 2) - peaks, one);
  return cast(maximum(minimum(rising, falling), offsets.scalar(0)), dtype);
}

Wire read_cosine_window(NodeContext& node, double a, double b, double c) {
  const DType dtype = node.dtype("output_datatype", DType::float32);
  node.declare_outputs({{dtype, Shape::unknown(1)}});
  const Wire period = as_scalar(node[0]) - (node.flag("periodic", true) ? 0 : 1);
  return cast(cosine_window(node[0], period, a, b, c), dtype);
}

Wire read_hamming_window(NodeContext& node) {
  if (node.opset() < 29) return read_cosine_window(node, 25.0 / 46, 21.0 / 46, 0);
  return read_cosine_window(node, node.number("alpha", 0.54F), node.number("beta", 0.46F), 0);
}

}  // namespace

Family signal_ops() {
  return {
      {"BlackmanWindow",
       +[](NodeContext& node) { return read_cosine_window(node, 0.42, 0.5, 0.08); }},
      {"DFT", read_dft, in_float32},
      {"HammingWindow", read_hamming_window},
      {"HannWindow", +[](NodeContext& node) { return read_cosine_window(node, 0.5, 0.5, 0); }},
      {"MelWeightMatrix", read_mel_weights},
      {"STFT", read_stft, in_float32},
  };
}

}  // namespace netlift::onnx
