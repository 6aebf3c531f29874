#pragma once

#include <string>
#include <string_view>

#include "tools/store/catalog/database.h"

// Checks of a database's address: the path of an SQLite file, or a URL or settings for PostgreSQL.
// An address may hold a password, so no error from this file repeats it.
namespace netlift::store {

/// PostgreSQL for a URL and for whatever looks like settings, valid or not; SQLite for a path.
/// Fails on anything else that looks like a server's address.
Dialect dialect_of(const std::string& address);

/// Fails with advice for an address that libpq cannot parse. libpq's own message would repeat the
/// password.
[[noreturn]] void refuse_postgres_address();

/// Fails if a typing mistake seems to have put the password into another setting, such as the host
/// or the user, whose value libpq or the server would print in an error.
void check_postgres_setting(std::string_view key, const std::string& value);

/// The message with stars for each password in a URL or after "password=".
std::string without_passwords(const std::string& message);

}  // namespace netlift::store
