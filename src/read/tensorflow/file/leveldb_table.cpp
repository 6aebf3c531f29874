// LevelDB is built without RTTI, so a file that derives from its classes must be too.
#include "read/tensorflow/file/leveldb_table.h"

#include <leveldb/env.h>
#include <leveldb/options.h>
#include <leveldb/table.h>

#include <memory>

#include "base/fail.h"

namespace netlift::tensorflow {
namespace {

class InMemoryFile : public leveldb::RandomAccessFile {
 public:
  explicit InMemoryFile(std::string_view image) : image_(image) {}

  leveldb::Status Read(std::uint64_t offset, std::size_t count, leveldb::Slice* result,
                       char* /*scratch*/) const override {
    if (offset > image_.size() || count > image_.size() - offset) {
      return leveldb::Status::Corruption("a block lies past the end");
    }
    *result = {image_.data() + offset, count};
    return leveldb::Status::OK();
  }

 private:
  std::string_view image_;
};

void check(const leveldb::Status& status) { require(status.ok(), status.ToString()); }

}  // namespace

std::map<std::string, std::string> parse_leveldb_table(std::string_view image) {
  InMemoryFile file(image);
  leveldb::Options options;
  options.paranoid_checks = true;
  leveldb::Table* opened = nullptr;
  check(leveldb::Table::Open(options, &file, image.size(), &opened));
  const std::unique_ptr<leveldb::Table> table(opened);

  leveldb::ReadOptions reading;
  reading.verify_checksums = true;
  const std::unique_ptr<leveldb::Iterator> row(table->NewIterator(reading));
  std::map<std::string, std::string> entries;
  for (row->SeekToFirst(); row->Valid(); row->Next()) {
    entries[row->key().ToString()] = row->value().ToString();
  }
  check(row->status());
  return entries;
}

}  // namespace netlift::tensorflow
