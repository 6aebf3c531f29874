// Fourier transforms, and the frames of a signal that they are taken of.

#include "read/keras/functions/signal.h"

#include <bit>
#include <numbers>

#include "compose/complex.h"
#include "compose/fourier.h"
#include "compose/patches.h"
#include "read/keras/functions/arguments.h"
#include "tensor/extents.h"

namespace netlift::keras::functions {
namespace {

// Keras passes complex numbers as a pair of tensors.
Wire spectrum_given(Arguments& in) {
  if (!in.is_keras()) return in.x();
  const std::vector<Json> parts = in.list();
  require(parts.size() == 2, "it takes a real and an imaginary part");
  return make_complex(in.tensor(parts[0]), in.tensor(parts[1]));
}

Flows spectrum_returned(Arguments& in, Wire z) {
  return in.is_keras() ? Flows(std::vector{real_part(z), imaginary_part(z)}) : Flows(z);
}

Wire signal_given(Arguments& in) {
  const Wire x = in.x();
  require(x.dtype() == DType::float32, "only float32 is supported, and its input is ", x.dtype());
  return x;
}

Function transforming(int axes, bool is_inverse) {
  return [=](Arguments& in) {
    if (in.settings.integer("axis", -1) != -1) not_supported("only the last axis is supported");
    Wire z = spectrum_given(in);
    for (int axis = -axes; axis < 0; ++axis) z = emit(ops::Fourier{axis, is_inverse}, {z});
    return spectrum_returned(in, z);
  };
}

Flows real_transform(Arguments& in) {
  const Wire x = signal_given(in);
  const Json given = in.settings["fft_length"];
  return spectrum_returned(in, real_fourier(x, given ? in.integer(given) : x.shape()[-1].number()));
}

Flows inverse_real_transform(Arguments& in) {
  const Wire z = spectrum_given(in);
  const Json given = in.settings["fft_length"];
  return inverse_real_fourier(z, given ? in.integer(given) : 2 * (z.shape()[-1].number() - 1));
}

// [..., samples] -> [..., frames, length]. With `fill`, frames go on for as long as they start
// within the signal.
Wire frames_of(Wire x, std::int64_t length, std::int64_t stride, Wire fill = {}) {
  if (fill) {
    Axes after(x.rank());
    after[resolve_axis(-1, x.rank())] = length - 1;
    x = pad(x, Axes(x.rank()), after, ops::Pad::Mode::constant, fill);
  }
  const Wire count = (length_of(x, -1) + double(stride - length)) / double(stride);
  const Wire starts = count_up_to(count) * double(stride);
  return take(x, unsqueeze(starts, {1}) + count_up_to(x.integers({length})), -1);
}

std::int64_t frame_length(Arguments& in) {
  return in.settings.count(in.is_keras() ? "sequence_length" : "frame_length");
}

std::int64_t frame_stride(Arguments& in) {
  return in.settings.count(in.is_keras() ? "sequence_stride" : "frame_step");
}

Flows frames(Arguments& in) {
  const int axis = resolve_axis(in.settings.integer("axis", -1), in.x().rank());
  const Wire x = move_axis(in.x(), axis, -1);
  const Wire fill = in.tensor_or(in.settings["pad_value"], 0, x);
  const Wire y = frames_of(x, frame_length(in), frame_stride(in),
                           in.settings.flag("pad_end", false) ? fill : Wire());
  return move_axis(move_axis(y, -2, axis), -1, axis + 1);
}

// Keras centres its window in a frame that is as long as the transform.
Wire centred_in(Wire window, std::int64_t size) {
  const std::int64_t room = size - window.shape()[0].number();
  return pad(window, {room / 2}, {room - room / 2});
}

// None is no window at all.
Wire window_given(Arguments& in, Wire like) {
  const std::int64_t length = frame_length(in);
  const Json given = in.settings["window"];
  if (!given) return {};
  return given.is_string() ? named_window(given.string(), length, like)
                           : in.tensor(given, like.dtype());
}

Flows short_time_transform(Arguments& in) {
  const Wire x = signal_given(in);
  return spectrum_returned(
      in, short_time_spectrum(x, window_given(in, x), frame_stride(in),
                              in.settings.count("fft_length"), in.settings.flag("center", true)));
}

// A window function cannot be saved, so this always has the default one.
Flows tensorflow_short_time_transform(Arguments& in) {
  const Wire x = signal_given(in);
  const std::int64_t length = frame_length(in);
  const auto enclosing = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(length));
  const Wire fill = in.settings.flag("pad_end", false) ? x.scalar(0) : Wire();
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
  return reshape(ops::fold(rows, samples, {length}, {.strides = {stride}}),
                 {sizes_of(parts, 0, rank - 2), samples});
}

Flows inverse_short_time_transform(Arguments& in) {
  const std::int64_t size = in.settings.count("fft_length");
  const std::int64_t stride = frame_stride(in);
  Wire parts = inverse_real_fourier(spectrum_given(in), size);
  if (const Wire given = window_given(in, parts)) {
    const Wire window = centred_in(given, size);
    // Each sample is divided by the energy of all the windows that overlap on it.
    const std::int64_t overlaps = (size + stride - 1) / stride;
    const Wire squares = pad(square(window), {0}, {overlaps * stride - size});
    const Wire energy = sum(reshape(squares, {overlaps, stride}), {0}, true);
    parts = parts * (window / slice(flattened(expand(energy, {overlaps, 1})), 0, 0, size));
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
  const Wire steps = cast(count_up_to(like.integers({length})), DType::float64);
  const double turn = 2 * std::numbers::pi / double(length - length % 2);
  return cast(middle - (1 - middle) * cos(steps * turn), like.dtype());
}

Wire short_time_spectrum(Wire x, Wire window, std::int64_t stride, std::int64_t size,
                         bool centers) {
  if (centers) {
    Axes margins(x.rank());
    margins[resolve_axis(-1, x.rank())] = size / 2;
    x = pad(x, margins, margins, ops::Pad::Mode::reflect);
  }
  const Wire parts = frames_of(x, size, stride);
  return real_fourier(window ? parts * centred_in(window, size) : parts, size);
}

FunctionTable signal_functions() {
  return {
      {"FFT tf.signal.fft", transforming(1, false)},
      {"FFT2 tf.signal.fft2d", transforming(2, false)},
      {"tf.signal.ifft", transforming(1, true)},
      {"IFFT2 tf.signal.ifft2d", transforming(2, true)},
      {"RFFT", real_transform},
      {"IRFFT", inverse_real_transform},
      {"ExtractSequences tf.signal.frame", frames},
      {"tf.signal.overlap_and_add",
       [](Arguments& in) { return overlap_and_add(in.x(), frame_stride(in)); }},
      {"STFT", short_time_transform},
      {"tf.signal.stft", tensorflow_short_time_transform},
      {"ISTFT", inverse_short_time_transform},
  };
}

}  // namespace netlift::keras::functions
