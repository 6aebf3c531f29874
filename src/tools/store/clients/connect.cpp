#include "tools/store/clients/connect.h"

#include "tools/store/catalog/address.h"
#include "tools/store/clients/postgres_database.h"
#include "tools/store/clients/sqlite_database.h"

namespace netlift::store {

std::unique_ptr<Database> connect(const std::string& place, bool creates) {
  if (dialect_of(place) == Dialect::postgres) return connect_postgres(place);
  return std::make_unique<SqliteDatabase>(place, creates);
}

}  // namespace netlift::store
