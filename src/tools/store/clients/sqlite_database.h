#pragma once

#include <filesystem>
#include <memory>

#include "tools/store/catalog/database.h"

struct sqlite3;

namespace netlift::store {

/// The SQLite extension compiles this class too, and reaches its host's SQLite through it.
class SqliteDatabase : public Database {
 public:
  /// Uses a connection that the caller keeps open.
  explicit SqliteDatabase(sqlite3* connection) : connection_(connection) {}
  /// Opens a file. Only with `creates` is a missing one made.
  SqliteDatabase(const std::filesystem::path& path, bool creates);

  Dialect dialect() const override { return Dialect::sqlite; }
  bool is_in_transaction() const override;
  std::vector<Row> execute(const std::string& sql,
                           std::initializer_list<Parameter> parameters) override;

 private:
  void check(int status) const;

  sqlite3* connection_ = nullptr;
  std::shared_ptr<sqlite3> owner_;
  std::string label_ = "SQLite";
};

}  // namespace netlift::store
