#include "read/hdf5/filters.h"

#include <hdf5.h>

#include <algorithm>
#include <utility>

#include "base/files/zip_archive.h"

namespace netlift::hdf5 {
namespace {

// LZF is not part of libhdf5. h5py ships it, so files written from Python may use it.
constexpr H5Z_filter_t lzf_filter = 32000;
// The longest back-reference takes 3 bytes and expands to 264.
constexpr std::int64_t max_lzf_ratio = 88;
// At best, a scanline of 4,096 equal values of 8 bytes compresses to just over 2 bytes.
constexpr std::int64_t max_szip_ratio = 16384;
constexpr unsigned max_szip_blocks_per_line = 128;

// The callback that libhdf5 runs on each chunk. It replaces `*buffer` with the decompressed data,
// and returns the size of that, or 0 on failure.
std::size_t lzf_callback(unsigned flags, std::size_t parameter_count, const unsigned* parameters,
                         std::size_t size, std::size_t* capacity, void** buffer) {
  if ((flags & H5Z_FLAG_REVERSE) == 0 || parameter_count < 3) return 0;
  const std::size_t chunk_size = parameters[2];
  if (chunk_size > size * max_lzf_ratio) return 0;
  // Old releases of h5py append the checksum before they compress, so leave room for it.
  const std::size_t room = chunk_size + sizeof(std::uint32_t);
  void* chunk = H5allocate_memory(room, false);
  if (chunk == nullptr) return 0;
  const std::size_t written = unpack_lzf({static_cast<const std::uint8_t*>(*buffer), size},
                                         {static_cast<std::uint8_t*>(chunk), room})
                                  .value_or(0);
  if (written == 0 || written < chunk_size) {
    H5free_memory(chunk);
    return 0;
  }
  H5free_memory(std::exchange(*buffer, chunk));
  *capacity = room;
  return written;
}

// H5Zfilter_avail is avoided, because it would search the disk for plugins and load them.
bool can_decode(H5Z_filter_t filter) {
  unsigned abilities = 0;
  return H5Zget_filter_info(filter, &abilities) >= 0 &&
         (abilities & H5Z_FILTER_CONFIG_DECODE_ENABLED) != 0;
}

std::optional<std::int64_t> max_ratio_of(H5Z_filter_t filter) {
  if (filter == H5Z_FILTER_SHUFFLE || filter == H5Z_FILTER_FLETCHER32) return 1;
  if (filter == H5Z_FILTER_DEFLATE) return files::max_deflate_ratio;
  if (filter == H5Z_FILTER_SZIP) return max_szip_ratio;
  if (filter == lzf_filter) return max_lzf_ratio;
  return std::nullopt;
}

}  // namespace

std::optional<std::int64_t> prepare_filter(int filter) {
  // If h5py is in this process and has registered its own LZF filter, keep that one: it can also
  // compress.
  if (filter == lzf_filter && !can_decode(filter)) {
    const H5Z_class2_t lzf{.version = H5Z_CLASS_T_VERS,
                           .id = lzf_filter,
                           .decoder_present = 1,
                           .name = "lzf",
                           .filter = lzf_callback};
    H5Zregister(&lzf);
  }
  return can_decode(filter) ? max_ratio_of(filter) : std::nullopt;
}

bool are_valid_parameters(int filter, std::span<const unsigned> parameters) {
  if (filter != H5Z_FILTER_SZIP) return true;
  if (parameters.size() != H5Z_SZIP_TOTAL_NPARMS) return false;
  const unsigned bits = parameters[H5Z_SZIP_PARM_BPP];
  const unsigned block = parameters[H5Z_SZIP_PARM_PPB];
  const unsigned line = parameters[H5Z_SZIP_PARM_PPS];
  return ((bits > 0 && bits <= 24) || bits == 32 || bits == 64) && block > 0 && block % 2 == 0 &&
         block <= H5_SZIP_MAX_PIXELS_PER_BLOCK && line >= block &&
         line <= block * max_szip_blocks_per_line;
}

// The data is a series of runs. The top three bits of a run's first byte are 0 for literal bytes,
// and otherwise give the length of a back-reference.
std::optional<std::size_t> unpack_lzf(std::span<const std::uint8_t> packed,
                                      std::span<std::uint8_t> output) {
  std::size_t read = 0;
  std::size_t written = 0;
  while (read < packed.size()) {
    const std::size_t high = packed[read] >> 5;
    const std::size_t low = packed[read++] & 31;
    const bool is_long = high == 7;
    const std::size_t follows = high == 0 ? low + 1 : is_long ? 2 : 1;
    if (follows > packed.size() - read) return std::nullopt;
    const std::span run = packed.subspan(read, follows);
    read += follows;

    const std::size_t length = high == 0 ? follows : 2 + high + (is_long ? run.front() : 0);
    if (length > output.size() - written) return std::nullopt;
    if (high == 0) {
      std::ranges::copy(run, &output[written]);
    } else {
      const std::size_t distance = low * 256 + run.back() + 1;
      if (distance > written) return std::nullopt;
      // Copied byte by byte, because a back-reference may overlap its own output.
      for (std::size_t at = written; at < written + length; ++at)
        output[at] = output[at - distance];
    }
    written += length;
  }
  return written;
}

}  // namespace netlift::hdf5
