#pragma once

#include <memory>
#include <string>

#include "tools/store/catalog/database.h"

namespace netlift::store {

/// Opens a PostgreSQL URL or connection string, or else an SQLite file. A missing file is an
/// error unless `creates` is true.
std::unique_ptr<Database> connect(const std::string& address, bool creates = false);

}  // namespace netlift::store
