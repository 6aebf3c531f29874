#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace netlift::keras {

/// Readies libhdf5 to undo a filter, and tells how many bytes one stored byte can stand for.
/// Nothing for a filter that netlift does not read. The caller holds the library's lock.
std::optional<std::int64_t> prepare_hdf5_filter(int filter);

/// Whether libhdf5 could have written these settings. Its szip decoder trusts them with the size of
/// its buffers.
bool are_sound_settings(int filter, std::span<const unsigned> settings);

/// Returns the count of bytes written, or nothing if `packed` is damaged or does not fit.
std::optional<std::size_t> unpack_lzf(std::span<const std::uint8_t> packed,
                                      std::span<std::uint8_t> output);

}  // namespace netlift::keras
