#include "read/tensorflow/file/checkpoint.h"

#include <google/protobuf/io/coded_stream.h>

#include <bit>
#include <climits>
#include <utility>

#include "base/error_context.h"
#include "base/files/model_file.h"
#include "netlift/tensorflow.pb.h"
#include "read/tensorflow/file/checksum.h"
#include "read/tensorflow/file/leveldb_table.h"
#include "read/tensorflow/file/tensors.h"
#include "tensor/strided.h"

namespace netlift::tensorflow {
namespace {

using Entry = schema::CheckpointEntry;

constexpr std::string_view table_magic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
constexpr int footer_size = 48;

std::string footer_of(const files::Path& path) {
  return path.size() < footer_size ? "" : path.peek(footer_size, path.size() - footer_size);
}

// The footer holds the offsets and sizes of two blocks. No checksum covers it, and LevelDB
// allocates whatever size it finds there, so they are checked first.
void check_footer(const files::Path& index) {
  const std::string footer = footer_of(index);
  require(footer.ends_with(table_magic), "it is not a checkpoint's index, or it is cut short");
  google::protobuf::io::CodedInputStream numbers(
      reinterpret_cast<const std::uint8_t*>(footer.data()), footer_size);
  for (int field = 0; field < 4; ++field) {
    std::uint64_t number = 0;
    require(numbers.ReadVarint64(&number) && number < index.size(), "it is damaged");
  }
}

// TensorFlow's OrderedCode for a signed number. It starts with as many one bits as it has bytes, so
// that the encodings sort as the numbers do.
std::string ordered_code(std::int64_t number) {
  if (number == -1) return "\x7f";
  require(number >= 0 && number <= Tensor::max_bytes, "a slice has the bound ", number);
  const auto value = static_cast<std::uint64_t>(number);
  const std::uint64_t length = std::bit_width(value) / 7 + 1;
  const std::uint64_t marked = value | ((std::uint64_t{1} << length) - 1) << (7 * length);
  std::string bytes;
  for (std::uint64_t at = length; at-- > 0;) bytes += static_cast<char>(marked >> (8 * at));
  return bytes;
}

// The index key of one slice of a partitioned tensor, as TensorFlow's EncodeTensorNameSlice makes
// it.
std::string slice_key(const std::string& name, const Entry::Slice& slice) {
  std::string key(1, '\0');
  for (const char letter : name) {
    key += letter;
    if (letter == '\0' || letter == '\xff') key += static_cast<char>(~letter);
  }
  key += {'\0', '\1'};
  key += slice.extent().empty() ? std::string(1, '\0')
                                : std::string{'\1', static_cast<char>(slice.extent_size())};
  for (const Entry::Slice::Extent& extent : slice.extent()) {
    key += ordered_code(extent.start()) + ordered_code(extent.has_length() ? extent.length() : -1);
  }
  return key;
}

std::string five_digits(int number) {
  const std::string digits = std::to_string(number);
  return std::string(5 - std::min<std::size_t>(digits.size(), 5), '0') + digits;
}

}  // namespace

bool is_checkpoint_index(const files::Path& file) {
  return file.is_file() && footer_of(file).ends_with(table_magic);
}

Checkpoint::Checkpoint(const files::Path& index) : index_(index) {
  with_context(index.filename().string(), [&] {
    check_footer(index);
    entries_ = parse_leveldb_table(index.read());
    schema::CheckpointHeader header;
    require(contains("") && header.ParseFromString(entries_.at("")) && header.num_shards() > 0,
            ErrorKind::unsupported,
            "this is the single-file checkpoint of TensorFlow 0.11, which is not supported; "
            "restore it in TensorFlow and save it again");
    require(header.endianness() == 0, ErrorKind::unsupported,
            "big-endian checkpoints are not supported");
    shard_count_ = header.num_shards();
    // Every shard is recorded as part of the model, although one signature may read only some.
    const std::string start = text(index.stem().string(), ".data-");
    for (const files::Path& file : index.parent().entries()) {
      const std::string name = file.filename().string();
      if (name.starts_with(start) && name.ends_with(text("-of-", five_digits(shard_count_)))) {
        files::companion(index, name).use();
      }
    }
  });
}

Constant Checkpoint::read(const std::string& key) const {
  return with_context(text("the checkpoint's \"", key, "\""), [&] {
    const Entry whole = entry(key);
    return whole.slices().empty() ? read_stored(whole) : read_sliced(key, whole);
  });
}

Entry Checkpoint::entry(const std::string& key) const {
  Entry parsed;
  require(contains(key) && parsed.ParseFromString(entries_.at(key)), "its entry is damaged");
  return parsed;
}

files::Path Checkpoint::shard(int number) const {
  require(number >= 0 && number < shard_count_, "there is no shard ", number);
  return index_.with_extension(
      text(".data-", five_digits(number), "-of-", five_digits(shard_count_)));
}

files::FileRange Checkpoint::bytes_of(const Entry& stored) const {
  const std::string name = shard(stored.shard_id()).filename().string();
  const files::Path path = files::companion(index_, name);
  require(!path.empty(), files::kind_of_missing_part(index_), "its file ", name, " is missing");
  require(stored.offset() >= 0 && stored.size() >= 0 &&
              std::cmp_less_equal(checked_add(stored.offset(), stored.size()), path.size()),
          "its file ", name, " is cut short");
  return path.content().subrange(stored.offset(), stored.size());
}

void Checkpoint::verify(const Entry& stored, const files::FileRange& bytes) const {
  require(masked_checksum(bytes) == stored.crc32c(), "its checksum does not match, so ",
          shard(stored.shard_id()).filename().string(),
          " is damaged or belongs to another checkpoint");
}

// A string is stored as a varint length, a checksum of that length, and its bytes. The entry's
// checksum covers the same, but with the length as 32 bits.
std::string Checkpoint::read_text(const std::string& key) const {
  return with_context(text("the checkpoint's \"", key, "\""), [&] {
    const Entry stored = entry(key);
    require(stored.size() >= 0 && stored.size() < INT_MAX, "it is damaged");
    const FileContent content = bytes_of(stored).content();
    google::protobuf::io::CodedInputStream stream(
        reinterpret_cast<const std::uint8_t*>(content.bytes.data()),
        static_cast<int>(stored.size()));
    std::uint32_t length = 0;
    std::string rest;
    require(stream.ReadVarint32(&length) && stream.ReadString(&rest, stream.BytesUntilLimit()) &&
                rest.size() == length + sizeof(length),
            "it is damaged");
    const std::string summed = std::string(reinterpret_cast<char*>(&length), sizeof(length)) + rest;
    verify(stored, files::FileRange(FileContent{std::as_bytes(std::span(summed))}));
    return rest.substr(sizeof(length));
  });
}

Constant Checkpoint::read_stored(const Entry& stored) const {
  const DType dtype = dtype_from(stored.dtype());
  const std::vector<std::int64_t> shape = decode_shape(stored.shape()).sizes();
  check_limits(dtype, shape);
  require(std::cmp_equal(stored.size(), product(shape) * size_of(dtype)), stored.size(),
          " bytes do not make a tensor of ", dtype, " ", shape);
  const files::FileRange bytes = bytes_of(stored);
  verify(stored, bytes);
  return Constant::from_file(dtype, shape, bytes);
}

Tensor Checkpoint::read_sliced(const std::string& key, const Entry& whole) const {
  const std::vector<std::int64_t> shape = decode_shape(whole.shape()).sizes();
  std::vector<std::pair<Tensor, std::int64_t>> parts;
  std::int64_t elements = 0;
  check_limits(dtype_from(whole.dtype()), shape);
  for (const Entry::Slice& slice : whole.slices()) {
    const Tensor part = read_stored(entry(slice_key(key, slice))).tensor();
    require(part.dtype() == dtype_from(whole.dtype()) && part.rank() == std::ssize(shape) &&
                slice.extent_size() == part.rank(),
            "a slice is of another type than the whole");
    Extents start;
    for (int axis = 0; axis < part.rank(); ++axis) {
      start.push_back(slice.extent(axis).start());
      require(start[axis] >= 0 && start[axis] + part.shape()[axis] <= shape[axis],
              "a slice lies outside the whole");
    }
    elements += part.size();
    require(elements <= product(shape), "its slices overlap");
    parts.emplace_back(part, offset_of(start, strides_of(shape)));
  }
  require(elements == product(shape), "some of its slices are missing");
  Tensor tensor(dtype_from(whole.dtype()), shape);
  for (const auto& [part, offset] : parts) {
    copy_region(part.shape(), part, {0, strides_of(part.shape())}, tensor,
                {offset, strides_of(shape)});
  }
  return tensor;
}

}  // namespace netlift::tensorflow
