// Complex numbers, Fourier transforms and the features of speech.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "compose/complex.h"
#include "compose/fourier.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

Wire precise(Wire x) { return cast(x, DType::float64); }

template <Wire (*part)(Wire)>
Wire complex_part(Call& call) {
  return cast(part(call[0]), call.dtype("Tout", DType::float32));
}

Wire from_parts(Call& call) {
  call.dtype("Tout", DType::complex64);
  return make_complex(call[0], call[1]);
}

template <int axes, bool is_inverse>
Wire transform(Call& call) {
  call.dtype("Tcomplex", DType::complex64);
  Wire z = call[0];
  for (int axis = -axes; axis < 0; ++axis) z = emit(ops::Fourier{axis, is_inverse}, {z});
  return z;
}

Axes transform_lengths(Call& call, int axes) {
  call.dtype("Tcomplex", DType::complex64);
  call.ignore({"Treal"});
  Axes lengths = call.known(1, "lengths");
  require(std::ssize(lengths) == axes && *std::ranges::min_element(lengths) > 0, "expected ", axes,
          " positive lengths but found ", lengths);
  return lengths;
}

Wire ranked(Call& call) { return with_rank(call[0], rank_of(call[0])); }

template <int axes>
Wire real_transform(Call& call) {
  const Axes lengths = transform_lengths(call, axes);
  Wire z = real_fourier(ranked(call), lengths.back());
  for (int axis = -axes; axis < -1; ++axis)
    z = emit(ops::Fourier{axis}, {fitted(z, axis, lengths[axes + axis])});
  return z;
}

template <int axes>
Wire inverse_real_transform(Call& call) {
  const Axes lengths = transform_lengths(call, axes);
  Wire z = ranked(call);
  for (int axis = -axes; axis < -1; ++axis) {
    z = emit(ops::Fourier{axis, true}, {fitted(z, axis, lengths[axes + axis])});
  }
  return inverse_real_fourier(z, lengths.back());
}

Wire numbers_below(const Call& call, std::int64_t count) {
  return count_to(call.scalar(DType::float64, static_cast<double>(count)));
}

// [samples, channels] -> [channels, frames, bins], under a periodic Hann window.
Wire spectrogram(Call& call) {
  const int size = call.count("window_size");
  const int stride = call.count("stride");
  const Wire samples = transpose(call[0], {1, 0});
  const Wire frame_count = (length_of(samples, 1) + (stride - size)) / stride;
  const Wire places =
      unsqueeze(count_to(frame_count) * stride, {1}) + count_to(frame_count.scalar(size));
  const Wire window = 0.5 - 0.5 * unary(UnaryFunction::cos,
                                        numbers_below(call, size) * (2 * std::numbers::pi / size));
  const Wire frames = take(samples, places, 1) * cast(window, samples.dtype());
  const Wire spectrum = real_fourier(frames, std::bit_ceil(static_cast<unsigned>(size)));
  return call.flag("magnitude_squared") ? cast(squared_length(spectrum), DType::float32)
                                        : complex_length(spectrum);
}

Wire mels(Wire hertz) { return 1127 * unary(UnaryFunction::log1p, hertz / 700); }

// [bins, bands]: triangles that are evenly spaced in mels.
Wire mel_filters(Call& call, Wire bin_count, int bands) {
  const Wire low = bin_count.scalar(call.real("lower_frequency_limit", 20));
  const Wire high = bin_count.scalar(call.real("upper_frequency_limit", 4000));
  const Wire bin_width = 0.5 * precise(call[1]) / (bin_count - 1);
  const Wire bins = unsqueeze(count_to(bin_count), {1});
  const Wire place =
      (mels(bins * bin_width) - mels(low)) / ((mels(high) - mels(low)) / (bands + 1));
  const Wire triangles = maximum(
      1 - unary(UnaryFunction::abs, place - (numbers_below(call, bands) + 1)), low.scalar(0));
  const Wire is_used = both(compare(Relation::greater_equal, bins, floor(1.5 + low / bin_width)),
                            compare(Relation::less_equal, bins, high / bin_width));
  return provided(select(is_used, triangles, low.scalar(0)),
                  compare(Relation::less, floor(high / bin_width), bin_count),
                  "its upper frequency is above half the sample rate");
}

Wire cepstrum(Call& call) {
  const std::int64_t bands = call.integer("filterbank_channel_count", 40);
  const std::int64_t count = call.integer("dct_coefficient_count", 13);
  require(count >= 1 && count <= bands && bands <= most_ports, "it cannot take ", count,
          " coefficients from ", bands, " bands");
  const Wire power = precise(with_rank(call[0], 3));
  const Wire filters = mel_filters(call, precise(length_of(power, 2)), static_cast<int>(bands));
  const Wire energy = matmul(unary(UnaryFunction::sqrt, power), filters);
  const Wire turns = unsqueeze(numbers_below(call, bands) + 0.5, {1}) * numbers_below(call, count);
  const auto width = static_cast<double>(bands);
  const Wire cosines =
      unary(UnaryFunction::cos, turns * (std::numbers::pi / width)) * std::sqrt(2 / width);
  return cast(matmul(unary(UnaryFunction::log, maximum(energy, energy.scalar(1e-12))), cosines),
              DType::float32);
}

}  // namespace

Table signal_ops() {
  return {
      {"Angle", complex_part<complex_angle>},
      {"AudioSpectrogram", spectrogram},
      {"Complex", from_parts},
      {"ComplexAbs", complex_part<complex_length>},
      {"Conj", +[](Call& c) { return conjugate(c[0]); }},
      {"FFT", transform<1, false>},
      {"FFT2D", transform<2, false>},
      {"FFT3D", transform<3, false>},
      {"IFFT", transform<1, true>},
      {"IFFT2D", transform<2, true>},
      {"IFFT3D", transform<3, true>},
      {"IRFFT", inverse_real_transform<1>},
      {"IRFFT2D", inverse_real_transform<2>},
      {"IRFFT3D", inverse_real_transform<3>},
      {"Imag", complex_part<imaginary_part>},
      {"Mfcc", cepstrum},
      {"RFFT", real_transform<1>},
      {"RFFT2D", real_transform<2>},
      {"RFFT3D", real_transform<3>},
      {"Real", complex_part<real_part>},
  };
}

}  // namespace netlift::tensorflow
