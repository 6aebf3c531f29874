#include <bit>
#include <cmath>
#include <numbers>

#include "compose/complex.h"
#include "ops/conv.h"
#include "read/keras/functions/signal.h"
#include "read/keras/layers/layers.h"
#include "read/keras/layers/spatial.h"

namespace netlift::keras {
namespace {

Wire hertz_to_mel(Wire hertz) { return 1127 * log(1 + hertz / 700); }

// [bins, bands]: triangles that overlap by half and are evenly spaced in mels.
Wire mel_filters(LayerSettings& settings, Wire like, std::int64_t bins) {
  const std::int64_t bands = settings.count("num_mel_bins", 128);
  const double nyquist = settings.number("sampling_rate", 16000) / 2;
  const auto spaced = [&](Wire low, Wire high, std::int64_t count) {
    return linspace(low, high, as_scalar(like.integers({count})));
  };
  const Wire centres =
      unsqueeze(hertz_to_mel(slice(spaced(like.scalar(0), like.scalar(nyquist), bins), 0, 1)), {1});
  const Wire edges = spaced(
      hertz_to_mel(like.scalar(settings.number("min_freq", 20))),
      hertz_to_mel(like.scalar(settings.number("max_freq", std::floor(nyquist)))), bands + 2);
  const Wire lower = slice(edges, 0, 0, bands);
  const Wire peak = slice(edges, 0, 1, bands + 1);
  const Wire upper = slice(edges, 0, 2);
  // The DC bin belongs to no band.
  return pad(relu(minimum((centres - lower) / (peak - lower), (upper - centres) / (upper - peak))),
             {1, 0}, {0, 0});
}

KerasTensors mel_spectrogram(LayerCall& call) {
  LayerSettings& settings = call.settings;
  const Wire x = call.input();
  if (x.dtype() != DType::float32) not_supported("it is supported only in float32");
  const std::int64_t size = settings.count("fft_length", 2048);
  const std::int64_t length = settings.count("sequence_length", size);
  const std::string window = settings.string("window", "");
  const Wire spectrum = functions::short_time_spectrum(
      x, window.empty() ? Wire() : functions::named_window(window, length, x),
      settings.count("sequence_stride", 512), size, true);
  const Wire magnitude = sqrt(square(real_part(spectrum)) + square(imaginary_part(spectrum)));
  Wire y = matmul(power(magnitude, settings.number("mag_exp", 2)),
                  mel_filters(settings, x, size / 2 + 1));

  const Wire least = x.scalar(settings.number("min_power", 1e-10));
  const Wire reference = x.scalar(std::abs(settings.number("ref_power", 1)));
  const double depth = settings.number("top_db", 80);
  if (settings.flag("power_to_db", true)) {
    const auto decibels = [&](Wire power) {
      return log(maximum(power, least)) * (10 / std::numbers::ln10);
    };
    y = decibels(y) - decibels(reference);
    // Keras measures top_db from the loudest value in the whole batch.
    y = maximum(y, reduce_all(Reduction::max, y) - depth);
  }
  return matrix_transpose(y);
}

// The spectrogram [signals, frames, bins] for a mode. `product_with` convolves the signals with the
// kernel of that name, and is called only for the kernels that the mode has.
Wire spectrogram_values(const std::string& mode,
                        const std::function<Wire(const char*)>& product_with) {
  constexpr double epsilon = 1e-7;
  if (mode == "imag") return product_with("imag_kernel");
  const Wire real = product_with("real_kernel");
  if (mode == "real") return real;
  const Wire imaginary = product_with("imag_kernel");
  if (mode == "angle") return binary(BinaryFunction::atan2, imaginary, real);
  if (mode == "stft") return concat({real, imaginary}, 2);
  const Wire power = square(real) + square(imaginary);
  // All bins but the first and the last stand for a negative frequency too.
  if (mode == "psd") return power + pad_axis(slice(power, 2, 1, -1), 2, 1, 1);
  const Wire magnitude = sqrt(maximum(power, epsilon));
  return choose<bool>("mode", mode, {{"log", true}, {"magnitude", false}}) ? log(magnitude)
                                                                           : magnitude;
}

// Keras computes the transform as a convolution. The window is baked into the stored kernels, so
// its settings can be ignored.
KerasTensors stft_spectrogram(LayerCall& call) {
  LayerSettings& settings = call.settings;
  settings.ignore("window periodic scaling");
  const DataFormat format(call, 1);
  const Wire x = move_axis(format.to_channels_last(call.input()), 2, 1);
  const std::int64_t length = settings.count("frame_length", 256);
  const auto enclosing = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(length));
  const Sizes shape{length, 1, settings.count("fft_length", enclosing) / 2 + 1};
  const ops::Window window{.strides = {settings.count("frame_step", length / 2)},
                           .padding = read_padding(call)};
  const Wire signals = unsqueeze(merge_axes(x, 0, 2), {2});
  const Wire values = spectrogram_values(settings.string("mode", "log"), [&](const char* kernel) {
    return emit(ops::Conv{window}, {signals, call.weight(kernel, shape, WeightRole::kernel)});
  });

  // [batch, channels, frames, bins]
  const Wire y = reshape(values, {sizes_of(x, 0, 2), sizes_of(values, 1, 3)});
  if (settings.flag("expand_dims")) return format.is_channels_first() ? y : move_axis(y, 1, -1);
  return format.from_channels_last(merge_axes(move_axis(y, 2, 1), 2, 4));
}

}  // namespace

LayerEntries spectrogram_layers() {
  return {{"MelSpectrogram", mel_spectrogram}, {"STFTSpectrogram", stft_spectrogram}};
}

}  // namespace netlift::keras
