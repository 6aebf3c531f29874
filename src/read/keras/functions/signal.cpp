// Fourier transforms, and the frames of a signal that they are taken of.

#include "read/keras/functions/signal.h"

#include <bit>

#include "compose/complex.h"
#include "compose/fourier.h"
#include "compose/patches.h"
#include "compose/sequences.h"
#include "read/keras/functions/arguments.h"
#include "tensor/extents.h"

namespace netlift::keras::functions {
namespace {

// Keras passes complex numbers as a pair of tensors.
Wire complex_argument(Arguments& in) {
  if (!in.is_keras()) return in.x();
  const std::vector<Json> parts = in.list();
  require(parts.size() == 2, "it takes a real and an imaginary part");
  return make_complex(in.tensor(parts[0]), in.tensor(parts[1]));
}

KerasTensors complex_result(Arguments& in, Wire z) {
  return in.is_keras() ? KerasTensors(std::vector{real_part(z), imaginary_part(z)})
                       : KerasTensors(z);
}

Wire signal_argument(Arguments& in) {
  const Wire x = in.x();
  require(x.dtype() == DType::float32, "only float32 is supported, and its input is ", x.dtype());
  return x;
}

FunctionBuilder fft(int axes, bool is_inverse) {
  return [=](Arguments& in) {
    if (in.settings.integer("axis", -1) != -1) not_supported("only the last axis is supported");
    Wire z = complex_argument(in);
    for (int axis = -axes; axis < 0; ++axis) z = emit(ops::Fourier{axis, is_inverse}, {z});
    return complex_result(in, z);
  };
}

KerasTensors rfft(Arguments& in) {
  const Wire x = signal_argument(in);
  const Json given = in.settings["fft_length"];
  return complex_result(in, real_fourier(x, given ? in.integer(given) : x.shape()[-1].number()));
}

KerasTensors inverse_rfft(Arguments& in) {
  const Wire z = complex_argument(in);
  const Json given = in.settings["fft_length"];
  return inverse_real_fourier(z, given ? in.integer(given) : 2 * (z.shape()[-1].number() - 1));
}

// [..., samples] -> [..., frames, length]. With `fill`, frames go on for as long as they start
// within the signal.
Wire frames_of(Wire x, std::int64_t length, std::int64_t stride, Wire fill = {}) {
  if (fill) x = pad_axis(x, -1, 0, length - 1, fill);
  const Wire count = (length_of(x, -1) + double(stride - length)) / double(stride);
  return take(x, frame_positions(count, x.integers({length}), x.integers({stride})), -1);
}

std::int64_t frame_length(Arguments& in) {
  return in.settings.count(in.is_keras() ? "sequence_length" : "frame_length");
}

std::int64_t frame_stride(Arguments& in) {
  return in.settings.count(in.is_keras() ? "sequence_stride" : "frame_step");
}

KerasTensors frames(Arguments& in) {
  const int axis = resolve_axis(in.settings.integer("axis", -1), in.x().rank());
  const Wire x = move_axis(in.x(), axis, -1);
  const Wire fill = in.tensor_or(in.settings["pad_value"], 0, x);
  const Wire y =
      frames_of(x, frame_length(in), frame_stride(in), in.settings.flag("pad_end") ? fill : Wire());
  return move_axis(move_axis(y, -2, axis), -1, axis + 1);
}

// Keras centres its window in a frame that is as long as the transform.
Wire centred_in(Wire window, std::int64_t size) {
  const std::int64_t room = size - window.shape()[0].number();
  return pad(window, {room / 2}, {room - room / 2});
}

// window=None means a rectangular window, which is returned as an absent Wire.
Wire window_argument(Arguments& in, Wire like) {
  const std::int64_t length = frame_length(in);
  const Json given = in.settings["window"];
  if (!given) return {};
  return given.is_string() ? named_window(given.string(), length, like)
                           : in.tensor(given, like.dtype());
}

KerasTensors stft(Arguments& in) {
  const Wire x = signal_argument(in);
  return complex_result(
      in, short_time_spectrum(x, window_argument(in, x), frame_stride(in),
                              in.settings.count("fft_length"), in.settings.flag("center", true)));
}

// Keras cannot save a `window_fn`, so the window is always the default, Hann's.
KerasTensors tensorflow_stft(Arguments& in) {
  const Wire x = signal_argument(in);
  const std::int64_t length = frame_length(in);
  const auto enclosing = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(length));
  const Wire fill = in.settings.flag("pad_end") ? x.scalar(0) : Wire();
  return real_fourier(
      frames_of(x, length, frame_stride(in), fill) * named_window("hann", length, x),
      in.settings.count("fft_length", enclosing));
}

// [..., frames, length] -> [..., samples], with each frame added where it was cut from.
Wire overlap_and_add(Wire parts, std::int64_t stride) {
  const std::int64_t length = parts.shape()[-1].number();
  const int rank = parts.rank();
  const Wire samples = (size_of(parts, -2) - 1) * double(stride) + double(length);
  const Wire rows = unsqueeze(merge_axes(unsqueeze(parts, {0}), 0, rank - 1), {3});
  return reshape(fold(rows, samples, {length}, {.strides = {stride}}),
                 {sizes_of(parts, 0, rank - 2), samples});
}

KerasTensors inverse_stft(Arguments& in) {
  const std::int64_t size = in.settings.count("fft_length");
  const std::int64_t stride = frame_stride(in);
  Wire parts = inverse_real_fourier(complex_argument(in), size);
  if (const Wire given = window_argument(in, parts)) {
    const Wire window = centred_in(given, size);
    // Each sample is divided by the energy of all the windows that overlap on it.
    const std::int64_t overlaps = (size + stride - 1) / stride;
    const Wire squares = pad(square(window), {0}, {overlaps * stride - size});
    const Wire energy = sum(reshape(squares, {overlaps, stride}), {0}, true);
    parts = parts * (window / slice(flatten(expand(energy, {overlaps, 1})), 0, 0, size));
  }
  const Wire x = overlap_and_add(parts, stride);
  const std::int64_t margin = in.settings.flag("center", true) ? size / 2 : 0;
  if (in.settings["length"]) return slice(x, -1, margin, margin + in.settings.count("length"));
  return slice(x, -1, margin, size_of(x, -1) - double(margin));
}

}  // namespace

// TensorFlow's window is periodic only if its length is even.
Wire named_window(std::string_view name, std::int64_t length, Wire like) {
  const auto middle = choose<double>("window", name, {{"hann", 0.5}, {"hamming", 0.54}});
  if (length == 1) return unsqueeze(like.scalar(1), {0});
  const Wire period = like.integers({length - length % 2});
  return cast(cosine_window(like.integers({length}), period, middle, 1 - middle), like.dtype());
}

Wire short_time_spectrum(Wire x, Wire window, std::int64_t stride, std::int64_t size,
                         bool centers) {
  if (centers) x = pad_axis(x, -1, size / 2, size / 2, {}, ops::Pad::Mode::reflect);
  const Wire parts = frames_of(x, size, stride);
  return real_fourier(window ? parts * centred_in(window, size) : parts, size);
}

FunctionEntries signal_functions() {
  return {
      {"FFT tf.signal.fft", fft(1, false)},
      {"FFT2 tf.signal.fft2d", fft(2, false)},
      {"tf.signal.ifft", fft(1, true)},
      {"IFFT2 tf.signal.ifft2d", fft(2, true)},
      {"RFFT", rfft},
      {"IRFFT", inverse_rfft},
      {"ExtractSequences tf.signal.frame", frames},
      {"tf.signal.overlap_and_add",
       [](Arguments& in) { return overlap_and_add(in.x(), frame_stride(in)); }},
      {"STFT", stft},
      {"tf.signal.stft", tensorflow_stft},
      {"ISTFT", inverse_stft},
  };
}

}  // namespace netlift::keras::functions
