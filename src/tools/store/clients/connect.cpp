#include "tools/store/clients/connect.h"

#include "tools/store/catalog/address.h"
#include "tools/store/clients/postgres_database.h"
#include "tools/store/clients/sqlite_database.h"

namespace netlift::store {

std::unique_ptr<Database> connect(const std::string& address, bool creates) {
  if (dialect_of(address) == Dialect::postgres) return connect_postgres(address);
  return std::make_unique<SqliteDatabase>(address, creates);
}

}  // namespace netlift::store
