#pragma once

#include <map>
#include <string>

#include "base/files/path.h"
#include "graph/constant.h"

namespace netlift::tensorflow {

namespace schema {
class CheckpointEntry;
}

/// True if the file ends with the magic number of a LevelDB table, which a checkpoint's index is.
bool is_checkpoint_index(const files::Path& file);

/// A checkpoint in TensorFlow's tensor bundle format: an `.index` file, and the `.data` shards
/// beside it.
class Checkpoint {
 public:
  explicit Checkpoint(const files::Path& index);

  bool contains(const std::string& key) const { return entries_.contains(key); }
  /// Reads a whole tensor, even one that is stored in slices, and verifies its checksums.
  Constant read(const std::string& key) const;
  /// The same for a scalar string.
  std::string read_text(const std::string& key) const;

 private:
  schema::CheckpointEntry entry(const std::string& key) const;
  files::FileRange bytes_of(const schema::CheckpointEntry& stored) const;
  void verify(const schema::CheckpointEntry& stored, const files::FileRange& bytes) const;
  Constant read_stored(const schema::CheckpointEntry& stored) const;
  Tensor read_sliced(const std::string& key, const schema::CheckpointEntry& whole) const;
  files::Path shard(int number) const;

  files::Path index_;
  std::map<std::string, std::string> entries_;
  int shard_count_ = 0;
};

}  // namespace netlift::tensorflow
