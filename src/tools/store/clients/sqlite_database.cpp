#include "tools/store/clients/sqlite_database.h"

#include <sqlite3ext.h>

#include <utility>

#include "base/fail.h"

SQLITE_EXTENSION_INIT3

namespace netlift::store {
namespace {

constexpr int busy_timeout_milliseconds = 60'000;

// Binds one parameter. Empty text and bytes need care: SQLite binds a null pointer as NULL, even
// with a length of 0.
struct Binder {
  int operator()(std::int64_t number) const { return sqlite3_bind_int64(statement, index, number); }
  int operator()(std::string_view words) const {
    return sqlite3_bind_text64(statement, index, words.empty() ? "" : words.data(), words.size(),
                               SQLITE_STATIC, SQLITE_UTF8);
  }
  int operator()(std::span<const std::byte> bytes) const {
    return bytes.empty()
               ? sqlite3_bind_zeroblob(statement, index, 0)
               : sqlite3_bind_blob64(statement, index, bytes.data(), bytes.size(), SQLITE_STATIC);
  }

  sqlite3_stmt* statement;
  int index;
};

// A database may keep its text as UTF-16, which only sqlite3_column_text converts.
std::string cell_of(sqlite3_stmt* statement, int column) {
  const void* start = sqlite3_column_type(statement, column) == SQLITE_BLOB
                          ? sqlite3_column_blob(statement, column)
                          : sqlite3_column_text(statement, column);
  if (start == nullptr) return {};
  return {static_cast<const char*>(start), std::size_t(sqlite3_column_bytes(statement, column))};
}

}  // namespace

SqliteDatabase::SqliteDatabase(const std::filesystem::path& path, bool creates)
    : label_(path.string()) {
  require(creates || std::filesystem::exists(path), ErrorKind::io, label_,
          ": there is no such database");
  // An absolute path is never taken for ":memory:" or a URI. The file is always opened for
  // writing, because even a reader must roll back the journal that a killed writer left.
  const int status =
      sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &connection_,
                      SQLITE_OPEN_READWRITE | (creates ? SQLITE_OPEN_CREATE : 0), nullptr);
  owner_.reset(connection_, sqlite3_close);
  check(status);
  check(sqlite3_busy_timeout(connection_, busy_timeout_milliseconds));
}

void SqliteDatabase::check(int status) const {
  if (status != SQLITE_OK)
    throw SqliteError(text(label_, ": ", sqlite3_errmsg(connection_)), status);
}

bool SqliteDatabase::is_in_transaction() const { return sqlite3_get_autocommit(connection_) == 0; }

std::vector<Row> SqliteDatabase::execute(const std::string& sql,
                                         std::initializer_list<Parameter> parameters) {
  // In the extension, a view that replaces one of the store's tables could call netlift_predict,
  // which would read the view again until the stack overflows.
  thread_local bool is_executing = false;
  require(!std::exchange(is_executing, true), "the store's tables call netlift's own functions");
  const auto clear = [](bool* flag) { *flag = false; };
  const std::unique_ptr<bool, decltype(clear)> executing(&is_executing, clear);

  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_, sql.c_str(), -1, &statement, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  int number = 0;
  for (const Parameter& parameter : parameters) {
    // To SQLite, $2 is a name and not a position.
    const int index = sqlite3_bind_parameter_index(statement, text('$', ++number).c_str());
    check(std::visit(Binder{statement, index}, parameter));
  }
  std::vector<Row> rows;
  for (int status = 0; (status = sqlite3_step(statement)) != SQLITE_DONE;) {
    if (status != SQLITE_ROW) check(status);
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(statement); ++column) {
      row.push_back(cell_of(statement, column));
    }
  }
  return rows;
}

}  // namespace netlift::store
