#pragma once

#include <memory>
#include <string>

#include "tools/store/catalog/database.h"

namespace netlift::store {

/// Opens a PostgreSQL URL or connection string, or else an SQLite file. Only with `creates` is a
/// missing file made.
std::unique_ptr<Database> connect(const std::string& place, bool creates = false);

}  // namespace netlift::store
