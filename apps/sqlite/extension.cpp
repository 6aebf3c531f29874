#include "sqlite/extension.h"

#include "netlift/export.h"

SQLITE_EXTENSION_INIT1

namespace netlift::sqlite {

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

// SQLite derives this name from the letters of the file's.
extern "C" NETLIFT_API int sqlite3_netliftsqlite_init(sqlite3* connection, char** /*error*/,
                                                      const sqlite3_api_routines* routines) {
  SQLITE_EXTENSION_INIT2(routines)
  const int status = netlift::sqlite::add_predict_functions(connection);
  return status == SQLITE_OK ? netlift::sqlite::add_layers_table(connection) : status;
}
