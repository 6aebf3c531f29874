// Complex numbers, Fourier transforms, spectrograms and MFCC.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "compose/complex.h"
#include "compose/fourier.h"
#include "compose/sequences.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

Wire float64(Wire x) { return cast(x, DType::float64); }

template <Wire (*part)(Wire)>
Wire read_complex_part(NodeContext& node) {
  return cast(part(node[0]), node.dtype("Tout", DType::float32));
}

Wire read_complex(NodeContext& node) {
  node.dtype("Tout", DType::complex64);
  return make_complex(node[0], node[1]);
}

template <int axes, bool is_inverse>
Wire read_fft(NodeContext& node) {
  node.dtype("Tcomplex", DType::complex64);
  Wire z = node[0];
  for (int axis = -axes; axis < 0; ++axis) z = emit(ops::Fourier{axis, is_inverse}, {z});
  return z;
}

Axes transform_lengths(NodeContext& node, int axes) {
  node.dtype("Tcomplex", DType::complex64);
  node.ignore("Treal");
  Axes lengths = node.constant_integers(1, "lengths");
  require(std::ssize(lengths) == axes && *std::ranges::min_element(lengths) > 0, "expected ", axes,
          " positive lengths but found ", lengths);
  return lengths;
}

template <int axes>
Wire read_rfft(NodeContext& node) {
  const Axes lengths = transform_lengths(node, axes);
  Wire z = real_fourier(ranked(node[0]), lengths.back());
  for (int axis = -axes; axis < -1; ++axis)
    z = emit(ops::Fourier{axis}, {crop_or_pad(z, axis, lengths[axes + axis])});
  return z;
}

template <int axes>
Wire read_irfft(NodeContext& node) {
  const Axes lengths = transform_lengths(node, axes);
  Wire z = ranked(node[0]);
  for (int axis = -axes; axis < -1; ++axis) {
    z = emit(ops::Fourier{axis, true}, {crop_or_pad(z, axis, lengths[axes + axis])});
  }
  return inverse_real_fourier(z, lengths.back());
}

Wire float_range(const NodeContext& node, std::int64_t count) {
  return arange(node.scalar(DType::float64, static_cast<double>(count)));
}

// [samples, channels] -> [channels, frames, bins], under a periodic Hann window.
Wire read_audio_spectrogram(NodeContext& node) {
  const int size = node.count("window_size");
  const int stride = node.count("stride");
  const Wire samples = transpose(node[0], {1, 0});
  const Wire frame_count = (length_of(samples, 1) + (stride - size)) / stride;
  const Wire length = frame_count.scalar(size);
  const Wire positions = frame_positions(frame_count, length, frame_count.scalar(stride));
  const Wire window = cast(cosine_window(length, length, 0.5, 0.5), samples.dtype());
  const Wire frames = take_nonnegative(samples, positions, 1) * window;
  const Wire spectrum = real_fourier(frames, std::bit_ceil(static_cast<unsigned>(size)));
  return node.flag("magnitude_squared") ? cast(squared_magnitude(spectrum), DType::float32)
                                        : complex_magnitude(spectrum);
}

Wire hertz_to_mel(Wire hertz) { return 1127 * log1p(hertz / 700); }

// The mel filter bank as [bins, bands]: triangular filters that are evenly spaced on the mel scale.
Wire mel_filters(NodeContext& node, Wire bin_count, int bands) {
  const Wire low = bin_count.scalar(node.number("lower_frequency_limit", 20));
  const Wire high = bin_count.scalar(node.number("upper_frequency_limit", 4000));
  const Wire bin_width = 0.5 * float64(node[1]) / (bin_count - 1);
  const Wire bins = unsqueeze(arange(bin_count), {1});
  const Wire position = (hertz_to_mel(bins * bin_width) - hertz_to_mel(low)) /
                        ((hertz_to_mel(high) - hertz_to_mel(low)) / (bands + 1));
  const Wire triangles = maximum(1 - abs(position - (float_range(node, bands) + 1)), 0);
  const Wire is_used = (bins >= floor(1.5 + low / bin_width)) & (bins <= high / bin_width);
  return with_check(only_where(is_used, triangles), floor(high / bin_width) < bin_count,
                    "its upper frequency is above half the sample rate");
}

Wire read_mfcc(NodeContext& node) {
  const std::int64_t bands = node.integer("filterbank_channel_count", 40);
  const std::int64_t count = node.integer("dct_coefficient_count", 13);
  require(count >= 1 && count <= bands && bands <= max_ports, "it cannot take ", count,
          " coefficients from ", bands, " bands");
  const Wire power = float64(with_rank(node[0], 3));
  const Wire filters = mel_filters(node, float64(length_of(power, 2)), static_cast<int>(bands));
  const Wire energy = matmul(sqrt(power), filters);
  const Wire turns = unsqueeze(float_range(node, bands) + 0.5, {1}) * float_range(node, count);
  const auto width = static_cast<double>(bands);
  const Wire cosines = cos(turns * (std::numbers::pi / width)) * std::sqrt(2 / width);
  return cast(matmul(log(maximum(energy, 1e-12)), cosines), DType::float32);
}

}  // namespace

Family signal_ops() {
  return {
      {"Angle", read_complex_part<complex_phase>},
      {"AudioSpectrogram", read_audio_spectrogram},
      {"Complex", read_complex},
      {"ComplexAbs", read_complex_part<complex_magnitude>},
      {"Conj", +[](NodeContext& c) { return conjugate(c[0]); }},
      {"FFT", read_fft<1, false>},
      {"FFT2D", read_fft<2, false>},
      {"FFT3D", read_fft<3, false>},
      {"IFFT", read_fft<1, true>},
      {"IFFT2D", read_fft<2, true>},
      {"IFFT3D", read_fft<3, true>},
      {"IRFFT", read_irfft<1>},
      {"IRFFT2D", read_irfft<2>},
      {"IRFFT3D", read_irfft<3>},
      {"Imag", read_complex_part<imaginary_part>},
      {"Mfcc", read_mfcc},
      {"RFFT", read_rfft<1>},
      {"RFFT2D", read_rfft<2>},
      {"RFFT3D", read_rfft<3>},
      {"Real", read_complex_part<real_part>},
  };
}

}  // namespace netlift::tensorflow
