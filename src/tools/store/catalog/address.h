#pragma once

#include <string>
#include <string_view>

#include "tools/store/catalog/database.h"

// What users write after --db. It may hold a password, so no refusal here repeats it.
namespace netlift::store {

/// PostgreSQL for a URL and for whatever looks like settings, valid or not; SQLite for a path.
/// Fails on anything else that looks like a server's address.
Dialect dialect_of(const std::string& address);

/// The refusal of an address that libpq cannot parse. libpq's own would repeat the password.
[[noreturn]] void refuse_postgres_address();

/// Fails if a slip has put the password into this setting, which libpq or the server would print.
void check_postgres_setting(std::string_view key, const std::string& value);

/// The message with stars for each password in a URL or after "password=".
std::string without_passwords(const std::string& message);

}  // namespace netlift::store
