#pragma once

#include <memory>
#include <string>

#include "tools/store/catalog/database.h"

namespace netlift::store {

/// Takes a postgresql:// URL, or settings such as "host=a dbname=b".
std::unique_ptr<Database> connect_postgres(const std::string& address);

}  // namespace netlift::store
