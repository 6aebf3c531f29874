#include "store/clients/connect.h"

#include "store/clients/postgres_database.h"
#include "store/clients/sqlite_database.h"
#include "tensor/fail.h"

namespace netlift::store {

std::unique_ptr<Database> connect(const std::string& place, bool creates) {
  require(!place.empty(), "the database's name is empty");
  if (is_postgres_address(place)) return connect_postgres(place);
  // The rest of a URL may hold a password, so no message repeats it.
  const std::size_t scheme = place.find("://");
  require(scheme == place.npos, "a database is an SQLite file's path or a postgresql:// URL, not ",
          place.substr(0, scheme), "://");
  return std::make_unique<SqliteDatabase>(place, creates);
}

}  // namespace netlift::store
