#pragma once

#include <memory>
#include <string>

#include "store/catalog/database.h"

namespace netlift::store {

/// True for a postgresql:// URL, and for settings such as "host=a dbname=b".
bool is_postgres_address(const std::string& place);

std::unique_ptr<Database> connect_postgres(const std::string& address);

}  // namespace netlift::store
