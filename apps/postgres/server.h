#pragma once

// PostgreSQL's headers define macros such as snprintf, which break C++ headers that come after
// them. So this file includes all that the extension needs, in a safe order.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/error_context.h"
#include "base/host.h"
#include "netlift/export.h"
#include "tools/store/catalog/records.h"
#include "tools/store/scoring/cache.h"
#include "tools/store/scoring/json_row.h"
#include "tools/store/scoring/madlib_prediction.h"
#include "tools/store/scoring/sql_options.h"

// Before PostgreSQL 16 this macro is empty, and -fvisibility=hidden would hide the SQL functions.
#define PGDLLEXPORT NETLIFT_API
extern "C" {
#include <postgres.h>
// postgres.h must come before the server's other headers.
#include <access/xact.h>
#include <catalog/pg_type.h>
#include <executor/spi.h>
#include <fmgr.h>
#include <funcapi.h>
#include <mb/pg_wchar.h>
#include <miscadmin.h>
#include <storage/pg_shmem.h>
#include <utils/array.h>
#include <utils/builtins.h>
#include <utils/guc.h>
#include <utils/jsonb.h>
#include <utils/rls.h>
#include <utils/snapmgr.h>
}

static_assert(PG_VERSION_NUM >= 150000, "The extension needs PostgreSQL 15 or later");

// The server raises an error with longjmp, which skips C++ destructors, and a C++ exception must
// not pass through the server's C frames. So C++ calls the server only through `in_server`, which
// turns an error into an exception, and the server calls C++ only through `from_server`, which does
// the reverse.
namespace netlift::postgres {

/// One of the server's errors, on its way through C++. It does not derive from
/// std::exception, so no handler in the library catches it, and it keeps its text and SQLSTATE.
struct ServerError {
  ErrorData* data;
};

/// Calls `function(data)`, and throws a ServerError if the server raises one.
void call_server(void (*function)(const void*), const void* data);

/// Calls `action`, which uses the server's API. It must not throw, and must have no local variable
/// with a destructor, since the server may longjmp out of it.
template <class Action>
auto in_server(const Action& action) {
  if constexpr (std::is_void_v<decltype(action())>) {
    call_server([](const void* held) { (*static_cast<const Action*>(held))(); }, &action);
  } else {
    decltype(action()) result{};
    static_assert(std::is_trivially_destructible_v<decltype(result)>);
    in_server([&] { result = action(); });
    return result;
  }
}

/// Calls `function`, and raises what it throws as an SQL error after the C++ stack has unwound.
Datum from_server(FunctionCallInfo call, Datum (*function)(FunctionCallInfo));

/// Defines the C entry point `name` of an SQL function whose body is the C++ `function`.
#define NETLIFT_SQL_FUNCTION(name, function)               \
  extern "C" {                                             \
  PG_FUNCTION_INFO_V1(name);                               \
  PGDLLEXPORT Datum name(FunctionCallInfo call) {          \
    return netlift::postgres::from_server(call, function); \
  }                                                        \
  }

/// The content of a bytea or a text, detoasted if need be. Valid until the SQL function returns.
std::string_view bytes_in(Datum value);

/// From the database's encoding to UTF-8, and back. Valid until the SQL function returns.
std::string_view as_utf8(std::string_view words);
std::string_view in_database_encoding(std::string_view utf8);

Datum bytea_of(std::string_view bytes);
inline Datum text_of(std::string_view utf8) { return bytea_of(in_database_encoding(utf8)); }

/// Runs the store's statements inside the backend, through the Server Programming Interface.
class SpiDatabase : public store::Database {
 public:
  enum class Mode : std::uint8_t {
    read,           // Sees what the calling query sees, and works in a parallel worker.
    read_prepared,  // The same, and each statement's plan is kept for as long as the backend lives.
    write,
    write_latest,  // Writes, and sees all that has been committed, at any isolation level.
  };

  explicit SpiDatabase(Mode mode) : mode_(mode) {}

  /// In Mode::read_prepared, the plan of the statement that was run last.
  SPIPlanPtr last_plan() const { return plan_; }

  store::Dialect dialect() const override { return store::Dialect::postgres; }
  bool is_in_transaction() const override { return true; }
  std::vector<store::Row> execute(const std::string& sql,
                                  std::initializer_list<store::Parameter> parameters) override;

 private:
  Mode mode_;
  SPIPlanPtr plan_ = nullptr;
};

/// This backend's cache of models, under the current netlift.cache_size and netlift.memory_limit.
store::ScorerCache& backend_cache();

}  // namespace netlift::postgres
