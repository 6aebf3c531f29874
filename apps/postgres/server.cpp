#include "postgres/server.h"

namespace netlift::postgres {
namespace {

constexpr int megabyte_bits = 20;
int cache_megabytes = store::ScorerCache::default_bytes >> megabyte_bits;
int memory_megabytes = Limits().memory >> megabyte_bits;

// Thrown to stop a model when the query is cancelled. CHECK_FOR_INTERRUPTS may longjmp or exit, so
// from_server calls it only after this has unwound the C++ stack.
struct Interrupted {};

void poll_for_interrupt() {
  if (QueryCancelPending || ProcDiePending) throw Interrupted();
}

std::string spell_for_postgres(const OptionMention& mention) {
  const bool is_memory_limit = mention.name == "limits" && mention.key == "memory";
  return is_memory_limit ? "the setting netlift.memory_limit" : store::spell_for_sql(mention);
}

// Bad models and bad inputs share a code because clients match exactly 22000 for both: psycopg, for
// one, has an unrelated exception class for each code. The error's detail tells them apart.
int sqlstate_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::bad_model:
    case ErrorKind::bad_input: return ERRCODE_DATA_EXCEPTION;
    case ErrorKind::unsupported: return ERRCODE_FEATURE_NOT_SUPPORTED;
    case ErrorKind::limit: return ERRCODE_PROGRAM_LIMIT_EXCEEDED;
    case ErrorKind::io: return ERRCODE_IO_ERROR;
    case ErrorKind::internal: break;
  }
  return ERRCODE_INTERNAL_ERROR;
}

// An exception, copied into plain data. It has no destructor, so ereport may longjmp past it.
struct Failure {
  ErrorData* from_server = nullptr;
  bool is_interrupt = false;
  ErrorKind kind = ErrorKind::internal;
  std::array<char, 4096> message;
};

void record(Failure& failure, const std::exception& exception) noexcept try {
  const Error error = as_error(exception);
  failure.kind = error.kind();
  strlcpy(failure.message.data(), store::as_valid_text(error.what()).c_str(),
          failure.message.size());
} catch (const std::exception&) {
  failure.kind = ErrorKind::limit;
  strlcpy(failure.message.data(), "not enough memory", failure.message.size());
}

bool attempt(FunctionCallInfo call, Datum (*function)(FunctionCallInfo), Datum& result,
             Failure& failure) noexcept {
  try {
    const Host host({poll_for_interrupt, PGSharedMemoryDetach});
    result = function(call);
    return true;
  } catch (const ServerError& error) {
    failure.from_server = error.data;
  } catch (const Interrupted&) {
    failure.is_interrupt = true;
  } catch (const std::exception& exception) {
    record(failure, exception);
  }
  return false;
}

}  // namespace

void call_server(void (*function)(const void*), const void* data) {
  MemoryContext context = CurrentMemoryContext;
  ErrorData* volatile error = nullptr;
  PG_TRY();
  { function(data); }
  PG_CATCH();
  {
    MemoryContextSwitchTo(CurTransactionContext);
    error = CopyErrorData();
    FlushErrorState();
    MemoryContextSwitchTo(context);
  }
  PG_END_TRY();
  if (error != nullptr) throw ServerError{error};
}

Datum from_server(FunctionCallInfo call, Datum (*function)(FunctionCallInfo)) {
  Datum result = 0;
  Failure failure;
  if (attempt(call, function, result, failure)) return result;
  if (failure.from_server != nullptr) ReThrowError(failure.from_server);
  CHECK_FOR_INTERRUPTS();
  if (failure.is_interrupt) {
    ereport(ERROR, errcode(ERRCODE_QUERY_CANCELED), errmsg("the model was interrupted"));
  }
  const std::string_view kind = name_of(failure.kind);
  // A long message may have been cut within a character.
  const char* message = failure.message.data();
  const int size = pg_encoding_verifymbstr(PG_UTF8, message, static_cast<int>(strlen(message)));
  ereport(ERROR, errcode(sqlstate_of(failure.kind)),
          errmsg("%s", pg_any_to_server(pnstrdup(message, size), size, PG_UTF8)),
          errdetail("Error kind: %.*s.", static_cast<int>(kind.size()), kind.data()));
}

std::string_view bytes_in(Datum value) {
  auto* stored = reinterpret_cast<varlena*>(DatumGetPointer(value));
  if (VARATT_IS_COMPRESSED(stored) || VARATT_IS_EXTERNAL(stored)) {
    stored = in_server([&] { return pg_detoast_datum_packed(stored); });
  }
  return {VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored)};
}

namespace {

// The server's converters give back their argument if there is nothing to do.
std::string_view converted(std::string_view words, char* (*convert)(const char*, int, int)) {
  const char* result =
      in_server([&] { return convert(words.data(), static_cast<int>(words.size()), PG_UTF8); });
  return result == words.data() ? words : result;
}

}  // namespace

std::string_view as_utf8(std::string_view words) { return converted(words, pg_server_to_any); }
std::string_view in_database_encoding(std::string_view utf8) {
  return converted(utf8, pg_any_to_server);
}

Datum bytea_of(std::string_view bytes) {
  return in_server([&] {
    return PointerGetDatum(cstring_to_text_with_len(bytes.data(), static_cast<int>(bytes.size())));
  });
}

// A failure skips SPI_finish. That is safe: the server closes the SPI connection when it aborts the
// transaction.
std::vector<store::Row> SpiDatabase::execute(const std::string& sql,
                                             std::initializer_list<store::Parameter> parameters) {
  in_server([] { SPI_connect(); });
  std::vector<Oid> types;
  std::vector<Datum> values;
  for (const store::Parameter& parameter : parameters) {
    if (const auto* number = std::get_if<std::int64_t>(&parameter)) {
      types.push_back(INT8OID);
      values.push_back(Int64GetDatum(*number));
    } else if (const auto* words = std::get_if<std::string_view>(&parameter)) {
      types.push_back(TEXTOID);
      values.push_back(text_of(*words));
    } else {
      const auto bytes = std::get<std::span<const std::byte>>(parameter);
      types.push_back(BYTEAOID);
      values.push_back(bytea_of({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
    }
  }
  const char* statement = in_database_encoding(sql).data();
  static auto* const cached_plans = new std::map<std::string, SPIPlanPtr>();
  plan_ = mode_ == Mode::read_prepared ? (*cached_plans)[sql] : nullptr;
  if (plan_ == nullptr) {
    plan_ = in_server([&] {
      SPIPlanPtr plan = SPI_prepare(statement, static_cast<int>(types.size()), types.data());
      if (mode_ == Mode::read_prepared) SPI_keepplan(plan);
      return plan;
    });
    if (mode_ == Mode::read_prepared) (*cached_plans)[sql] = plan_;
  }
  const int status = in_server([&] {
    Snapshot snapshot = mode_ == Mode::write_latest ? GetLatestSnapshot() : InvalidSnapshot;
    const bool only_reads = mode_ == Mode::read || mode_ == Mode::read_prepared;
    return SPI_execute_snapshot(plan_, values.data(), nullptr, snapshot, InvalidSnapshot,
                                only_reads, true, 0);
  });
  require(status >= 0, ErrorKind::internal, "SPI failed: ", SPI_result_code_string(status));

  const SPITupleTable* table = SPI_tuptable;
  std::vector<store::Row> rows(table == nullptr ? 0 : table->numvals);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (int column = 1; column <= table->tupdesc->natts; ++column) {
      const Oid type = SPI_gettypeid(table->tupdesc, column);
      require(type == TEXTOID || type == BYTEAOID, "the column ",
              NameStr(TupleDescAttr(table->tupdesc, column - 1)->attname),
              " must be text or bytea");
      bool is_null = false;
      const Datum value = SPI_getbinval(table->vals[row], table->tupdesc, column, &is_null);
      rows[row].emplace_back(is_null           ? ""
                             : type == TEXTOID ? as_utf8(bytes_in(value))
                                               : bytes_in(value));
    }
  }
  in_server([] { SPI_finish(); });
  return rows;
}

store::ScorerCache& backend_cache() {
  // Never destroyed, since the backend's exit frees the memory anyway.
  static auto* const cache = new store::ScorerCache();
  cache->set_capacity(std::int64_t{cache_megabytes} << megabyte_bits);
  cache->set_memory_limit(std::int64_t{memory_megabytes} << megabyte_bits);
  return *cache;
}

}  // namespace netlift::postgres

extern "C" {

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init() {
  using netlift::postgres::cache_megabytes;
  using netlift::postgres::memory_megabytes;
  netlift::OptionSpelling::set_default(netlift::postgres::spell_for_postgres);
  DefineCustomIntVariable("netlift.cache_size",
                          "The most memory that a session's cached models may add up to.", nullptr,
                          &cache_megabytes, cache_megabytes, 0, INT_MAX, PGC_SUSET, GUC_UNIT_MB,
                          nullptr, nullptr, nullptr);
  DefineCustomIntVariable("netlift.memory_limit",
                          "The most memory that loading a model, or scoring a row, may take.",
                          nullptr, &memory_megabytes, memory_megabytes, 1, INT_MAX, PGC_SUSET,
                          GUC_UNIT_MB, nullptr, nullptr, nullptr);
  MarkGUCPrefixReserved("netlift");
}
}
