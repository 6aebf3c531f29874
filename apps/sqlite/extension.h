#pragma once

#include <sqlite3ext.h>

#include <string_view>

SQLITE_EXTENSION_INIT3

namespace netlift::sqlite {

/// Each returns SQLite's status.
int add_predict_functions(sqlite3* connection);
int add_layers_table(sqlite3* connection);

/// A value as UTF-8. It is valid while the value is.
std::string_view text_in(sqlite3_value* value);

void result_text(sqlite3_context* context, std::string_view value);

}  // namespace netlift::sqlite
