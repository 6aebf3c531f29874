#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace netlift::hdf5 {

/// Makes sure that libhdf5 can decode this filter, and returns the filter's highest compression
/// ratio. Returns nothing for a filter that netlift does not read. The caller must hold the lock on
/// libhdf5.
std::optional<std::int64_t> prepare_filter(int filter);

/// True if libhdf5 could have written these filter parameters. Its szip decoder sizes its buffers
/// from them without checking, so damaged ones would corrupt memory.
bool are_valid_parameters(int filter, std::span<const unsigned> parameters);

/// Decompresses LZF. Returns the number of bytes written, or nothing if `packed` is damaged or its
/// content does not fit in `output`.
std::optional<std::size_t> unpack_lzf(std::span<const std::uint8_t> packed,
                                      std::span<std::uint8_t> output);

}  // namespace netlift::hdf5
