#pragma once

#include <sqlite3ext.h>

#include <exception>
#include <string_view>

SQLITE_EXTENSION_INIT3

namespace netlift::sqlite {

/// Register netlift_predict and netlift_class, and netlift_layers. Each returns a result code.
int add_predict_functions(sqlite3* connection);
int add_layers_table(sqlite3* connection);

/// The result code with which a function reports this exception.
int result_code_of(const std::exception& exception) noexcept;

/// A value as UTF-8 text, which lives as long as the value.
std::string_view text_in(sqlite3_value* value);

void result_text(sqlite3_context* context, std::string_view value);

}  // namespace netlift::sqlite
