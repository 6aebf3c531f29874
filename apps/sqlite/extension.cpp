#include "sqlite/extension.h"

#include <new>

#include "base/error_context.h"
#include "netlift/export.h"
#include "tools/store/clients/sqlite_database.h"

SQLITE_EXTENSION_INIT1

namespace netlift::sqlite {

// SQLITE_IOERR and SQLITE_CORRUPT are passed on from SQLite but never chosen here: the first rolls
// back the caller's transaction, and programs take the second to mean that their database is lost.
int result_code_of(const std::exception& exception) noexcept try {
  if (const auto* own = dynamic_cast<const store::SqliteError*>(&exception)) return own->code;
  switch (as_error(exception).kind()) {
    case ErrorKind::limit: return SQLITE_TOOBIG;
    case ErrorKind::io: return SQLITE_CANTOPEN;
    case ErrorKind::internal: return SQLITE_INTERNAL;
    default: return SQLITE_ERROR;
  }
} catch (const std::bad_alloc&) {
  return SQLITE_NOMEM;
}

std::string_view text_in(sqlite3_value* value) {
  const auto* start = reinterpret_cast<const char*>(sqlite3_value_text(value));
  if (start == nullptr) return {};
  return {start, static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

void result_text(sqlite3_context* context, std::string_view value) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  sqlite3_result_text64(context, value.data(), value.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

}  // namespace netlift::sqlite

// The entry point. SQLite derives its name from the letters in the file's name, netlift_sqlite.
extern "C" NETLIFT_API int sqlite3_netliftsqlite_init(sqlite3* connection, char** /*error*/,
                                                      const sqlite3_api_routines* routines) {
  SQLITE_EXTENSION_INIT2(routines)
  const int status = netlift::sqlite::add_predict_functions(connection);
  return status == SQLITE_OK ? netlift::sqlite::add_layers_table(connection) : status;
}
