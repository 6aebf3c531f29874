#include "read/hdf5/filters.h"

#include <hdf5.h>

#include <algorithm>
#include <utility>

#include "base/files/zip_archive.h"

namespace netlift::keras {
namespace {

// h5py brings this filter with it, so Keras reads such files although libhdf5 alone cannot.
constexpr H5Z_filter_t lzf_filter = 32000;
// Three bytes repeat at most 264.
constexpr std::int64_t most_lzf_ratio = 88;
// A line of 4,096 equal values, of at most 8 bytes each, takes more than 2 bytes.
constexpr std::int64_t most_szip_ratio = 16384;
constexpr unsigned most_szip_blocks_per_line = 128;

// A filter as libhdf5 calls it: swaps the buffer for its result, and returns that size or 0.
std::size_t undo_lzf(unsigned flags, std::size_t setting_count, const unsigned* settings,
                     std::size_t size, std::size_t* capacity, void** buffer) {
  if ((flags & H5Z_FLAG_REVERSE) == 0 || setting_count < 3) return 0;
  const std::size_t chunk_size = settings[2];
  if (chunk_size > size * most_lzf_ratio) return 0;
  // An old h5py adds the checksum before it compresses.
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

// H5Zfilter_avail would go looking for plugins.
bool can_undo(H5Z_filter_t filter) {
  unsigned abilities = 0;
  return H5Zget_filter_info(filter, &abilities) >= 0 &&
         (abilities & H5Z_FILTER_CONFIG_DECODE_ENABLED) != 0;
}

std::optional<std::int64_t> most_ratio_of(H5Z_filter_t filter) {
  if (filter == H5Z_FILTER_SHUFFLE || filter == H5Z_FILTER_FLETCHER32) return 1;
  if (filter == H5Z_FILTER_DEFLATE) return files::max_deflate_ratio;
  if (filter == H5Z_FILTER_SZIP) return most_szip_ratio;
  if (filter == lzf_filter) return most_lzf_ratio;
  return std::nullopt;
}

}  // namespace

std::optional<std::int64_t> prepare_hdf5_filter(int filter) {
  // An h5py that shares this libhdf5 keeps its own, which also writes.
  if (filter == lzf_filter && !can_undo(filter)) {
    const H5Z_class2_t lzf{.version = H5Z_CLASS_T_VERS,
                           .id = lzf_filter,
                           .decoder_present = 1,
                           .name = "lzf",
                           .filter = undo_lzf};
    H5Zregister(&lzf);
  }
  return can_undo(filter) ? most_ratio_of(filter) : std::nullopt;
}

bool are_sound_settings(int filter, std::span<const unsigned> settings) {
  if (filter != H5Z_FILTER_SZIP) return true;
  if (settings.size() != H5Z_SZIP_TOTAL_NPARMS) return false;
  const unsigned bits = settings[H5Z_SZIP_PARM_BPP];
  const unsigned block = settings[H5Z_SZIP_PARM_PPB];
  const unsigned line = settings[H5Z_SZIP_PARM_PPS];
  return ((bits > 0 && bits <= 24) || bits == 32 || bits == 64) && block > 0 && block % 2 == 0 &&
         block <= H5_SZIP_MAX_PIXELS_PER_BLOCK && line >= block &&
         line <= block * most_szip_blocks_per_line;
}

// The top three bits of a run's first byte are 0 for plain bytes, or else the length of a repeat.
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
      // Byte by byte, since a repeat may overlap itself.
      for (std::size_t at = written; at < written + length; ++at)
        output[at] = output[at - distance];
    }
    written += length;
  }
  return written;
}

}  // namespace netlift::keras
