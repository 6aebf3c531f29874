#pragma once

#include <map>
#include <span>
#include <string>

#include "base/files/path.h"
#include "netlift/tensor.h"

namespace netlift::tensorflow {

namespace schema {
class CheckpointEntry;
}

/// True if the file ends as a checkpoint's index does.
bool is_table(const files::Path& file);

/// An index file and the data files beside it.
class Checkpoint {
 public:
  explicit Checkpoint(const files::Path& index);

  bool contains(const std::string& key) const { return entries_.contains(key); }
  /// Reads a whole tensor, even one that is stored in slices, and verifies its checksums.
  Tensor read(const std::string& key) const;
  /// The same for a scalar string.
  std::string read_text(const std::string& key) const;

 private:
  schema::CheckpointEntry entry(const std::string& key) const;
  Tensor read_bytes(const schema::CheckpointEntry& stored, DType dtype,
                    const std::vector<std::int64_t>& shape) const;
  void verify(const schema::CheckpointEntry& stored, std::span<const std::byte> bytes) const;
  Tensor read_stored(const schema::CheckpointEntry& stored) const;
  Tensor read_sliced(const std::string& key, const schema::CheckpointEntry& whole) const;
  files::Path shard(int number) const;

  files::Path index_;
  std::map<std::string, std::string> entries_;
  int shard_count_ = 0;
};

}  // namespace netlift::tensorflow
