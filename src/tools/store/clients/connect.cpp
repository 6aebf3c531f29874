#include "tools/store/clients/connect.h"

#include <libpq-fe.h>

#include <array>

#include "base/fail.h"
#include "tools/store/catalog/address.h"
#include "tools/store/clients/sqlite_database.h"

namespace netlift::store {
namespace {

// The types' numbers are fixed, but only the server's headers name them.
constexpr Oid bytea_type = 17;
constexpr Oid bigint_type = 20;
constexpr Oid text_type = 25;
constexpr int binary_format = 1;

// Parameters in the parallel arrays that libpq takes.
struct Bindings {
  explicit Bindings(std::initializer_list<Parameter> parameters) {
    // The strings must not move once they are pointed at.
    numbers.reserve(parameters.size());
    for (const Parameter& parameter : parameters) std::visit(*this, parameter);
  }

  void operator()(std::int64_t number) { add(bigint_type, numbers.emplace_back(text(number)), 0); }
  void operator()(std::string_view words) { add(text_type, words, binary_format); }
  void operator()(std::span<const std::byte> bytes) {
    add(bytea_type, {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, binary_format);
  }

  void add(Oid type, std::string_view value, int format) {
    types.push_back(type);
    // A null pointer would be NULL.
    values.push_back(value.empty() ? "" : value.data());
    lengths.push_back(static_cast<int>(value.size()));
    formats.push_back(format);
  }

  std::vector<std::string> numbers;
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> lengths;
  std::vector<int> formats;
};

class PostgresDatabase : public Database {
 public:
  explicit PostgresDatabase(const std::string& address) {
    const std::array<const char*, 4> keys{"dbname", "client_encoding", "fallback_application_name"};
    const std::array<const char*, 4> values{address.c_str(), "UTF8", "netlift"};
    connection_.reset(PQconnectdbParams(keys.data(), values.data(), 1));
    if (PQstatus(connection_.get()) != CONNECTION_OK) fail_with(nullptr);
    // By default libpq prints the server's notices on standard error.
    PQsetNoticeProcessor(
        connection_.get(), [](void*, const char*) {}, nullptr);
  }

  Dialect dialect() const override { return Dialect::postgres; }

  bool is_in_transaction() const override {
    const PGTransactionStatusType status = PQtransactionStatus(connection_.get());
    return status == PQTRANS_INTRANS || status == PQTRANS_INERROR;
  }

  std::vector<Row> execute(const std::string& sql,
                           std::initializer_list<Parameter> parameters) override {
    const Bindings bound(parameters);
    const std::unique_ptr<PGresult, decltype(&PQclear)> owner(
        PQexecParams(connection_.get(), sql.c_str(), static_cast<int>(parameters.size()),
                     bound.types.data(), bound.values.data(), bound.lengths.data(),
                     bound.formats.data(), binary_format),
        PQclear);
    const PGresult* result = owner.get();
    const ExecStatusType status = PQresultStatus(result);
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) fail_with(result);
    std::vector<Row> rows(PQntuples(result));
    for (int row = 0; row < PQntuples(result); ++row) {
      for (int column = 0; column < PQnfields(result); ++column) {
        rows[row].emplace_back(PQgetvalue(result, row, column), PQgetlength(result, row, column));
      }
    }
    return rows;
  }

 private:
  [[noreturn]] void fail_with(const PGresult* result) const {
    const char* primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const std::string_view cause = primary != nullptr ? primary : PQerrorMessage(connection_.get());
    fail(ErrorKind::io, "PostgreSQL: ", cause.substr(0, cause.find('\n')));
  }

  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{nullptr, PQfinish};
};

}  // namespace

std::unique_ptr<Database> connect(const std::string& address, bool creates) {
  if (dialect_of(address) == Dialect::sqlite)
    return std::make_unique<SqliteDatabase>(address, creates);
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> settings(
      PQconninfoParse(address.c_str(), nullptr), PQconninfoFree);
  if (!settings) refuse_postgres_address();
  for (const PQconninfoOption* setting = settings.get(); setting->keyword != nullptr; ++setting) {
    if (setting->val != nullptr) check_postgres_setting(setting->keyword, setting->val);
  }
  return std::make_unique<PostgresDatabase>(address);
}

}  // namespace netlift::store
