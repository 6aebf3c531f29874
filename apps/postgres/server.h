#pragma once

// The server's headers redefine words such as snprintf, so the standard ones come first.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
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
#include "tools/store/scoring/json_rows.h"
#include "tools/store/scoring/madlib_prediction.h"
#include "tools/store/scoring/numbers.h"

// Before PostgreSQL 16 this is empty, and hidden visibility would hide the functions.
#define PGDLLEXPORT NETLIFT_API
extern "C" {
#include <postgres.h>
// It must come first.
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

// The border between two ways of failing. The server raises an error with longjmp, which would skip
// destructors, and its frames cannot be unwound by an exception. So C++ calls the server only
// through `in_server`, and the server calls C++ only through `from_server`.
namespace netlift::postgres {

/// One of the server's errors, on its way through C++. It is no std::exception, so nothing rewords
/// it and it keeps its SQLSTATE.
struct ServerError {
  ErrorData* data;
};

/// Calls `function(data)`, and throws a ServerError if the server raises one.
void call_server(void (*function)(const void*), const void* data);

/// Calls `action`, which must not throw and must hold nothing that has a destructor.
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

/// Calls `function`, and raises what it throws as an SQL error once its frames are gone.
Datum from_server(FunctionCallInfo call, Datum (*function)(FunctionCallInfo));

/// Defines a function of the extension's, whose body is C++.
#define NETLIFT_SQL_FUNCTION(name, function)               \
  extern "C" {                                             \
  PG_FUNCTION_INFO_V1(name);                               \
  PGDLLEXPORT Datum name(FunctionCallInfo call) {          \
    return netlift::postgres::from_server(call, function); \
  }                                                        \
  }

/// The content of a bytea or a text, fetched and unpacked if need be. It lasts for this call.
std::string_view bytes_in(Datum value);

/// From the database's encoding to UTF-8, and back. A result lasts for this call.
std::string_view as_utf8(std::string_view words);
std::string_view in_database_encoding(std::string_view utf8);

Datum bytea_of(std::string_view bytes);
inline Datum text_of(std::string_view utf8) { return bytea_of(in_database_encoding(utf8)); }

/// The backend's own connection.
class Spi : public store::Database {
 public:
  enum class Mode : std::uint8_t {
    read,        // It sees what the calling query sees, and works in a parallel worker.
    read_often,  // The same, and each statement's plan is kept for as long as the backend lives.
    write,
    write_latest,  // It sees all that has been committed, at any isolation level.
  };

  explicit Spi(Mode mode) : mode_(mode) {}

  /// In Mode::read_often, that of the statement that was run last.
  SPIPlanPtr last_plan() const { return plan_; }

  store::Dialect dialect() const override { return store::Dialect::postgres; }
  bool is_in_transaction() const override { return true; }
  std::vector<store::Row> execute(const std::string& sql,
                                  std::initializer_list<store::Parameter> parameters) override;

 private:
  Mode mode_;
  SPIPlanPtr plan_ = nullptr;
};

/// The backend's models, within netlift.cache_size.
store::ScorerCache& backend_cache();

}  // namespace netlift::postgres
