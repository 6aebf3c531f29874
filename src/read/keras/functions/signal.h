#pragma once

#include <cstdint>
#include <string_view>

#include "compose/wire.h"

namespace netlift::keras::functions {

/// The "hann" or "hamming" window of this length, in the dtype of `like`.
Wire named_window(std::string_view name, std::int64_t length, Wire like);

/// `keras.ops.stft`: float32 [..., samples] -> complex [..., frames, size / 2 + 1]. The window may
/// be absent, or shorter than the `size` of the transform. With `centers`, the signal is mirrored
/// at both ends, so that the first frame has the first sample in its middle.
Wire short_time_spectrum(Wire x, Wire window, std::int64_t stride, std::int64_t size, bool centers);

}  // namespace netlift::keras::functions
