#pragma once

#include <filesystem>
#include <memory>

#include "netlift/error.h"
#include "tools/store/catalog/database.h"

struct sqlite3;

namespace netlift::store {

/// A failure that SQLite reported. The extension returns `code` to its caller, who can then tell a
/// busy database from a full disk.
struct SqliteError : Error {
  SqliteError(const std::string& message, int status)
      : Error(message, ErrorKind::io), code(status) {}

  int code;
};

/// A connection to SQLite. The extension compiles this class too, to query the database that has
/// loaded it.
class SqliteDatabase : public Database {
 public:
  /// Uses a connection that the caller keeps open.
  explicit SqliteDatabase(sqlite3* connection) : connection_(connection) {}
  /// Opens a file. A missing file is an error unless `creates` is true.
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
