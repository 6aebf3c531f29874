#include "tools/store/catalog/address.h"

#include <filesystem>
#include <regex>

#include "base/fail.h"

namespace netlift::store {
namespace {

// std::regex recurses for each character that it matches, so what it can match must be bounded.
constexpr std::size_t max_address_bytes = 8192;

constexpr const char* password_key = R"((password|passwd|pwd)\s*=)";
constexpr const char* user_and_password = "^[^:]*:.*@";

bool contains_pattern(const std::string& words, const char* pattern) {
  return std::regex_search(words, std::regex(pattern, std::regex::icase));
}

// True for a path that only looks like libpq's key=value settings, such as runs/lr=0.1/models.db
// or lr=0.1.db.
bool is_path_with_equals_sign(const std::string& address) {
  std::error_code ignored;
  return std::filesystem::is_directory(std::filesystem::path(address).parent_path(), ignored) ||
         contains_pattern(address,
                          R"(^(?!(database|db|dbname|host|service|user)=)[^\s;=]*=[^\s;=]*)"
                          R"(\.(db|sqlite3?)$)");
}

// libpq ends the password at the first @ or /, and takes the rest of it for a host or a port.
void check_url(const std::string& after_scheme) {
  const std::string before_query =
      std::regex_replace(after_scheme, std::regex(R"(\?[a-z_]+=.*)"), "");
  require(!contains_pattern(before_query, "^[^:]*:[^@/]*[@/].*@"),
          "the PostgreSQL URL is ambiguous; within its password or a name, write @ as %40 and / as "
          "%2F");
}

}  // namespace

Dialect dialect_of(const std::string& address) {
  require(!address.empty(), "the database's name is empty");
  require(address.size() <= max_address_bytes, "the database's name has more than ",
          max_address_bytes, " bytes");
  if (address.starts_with("./")) return Dialect::sqlite;
  if (std::smatch url; std::regex_search(address, url, std::regex(R"(^([\w+]+)://)"))) {
    require(url[1] == "postgresql" || url[1] == "postgres",
            "a database is an SQLite file's path or a postgresql:// URL, not ", url.str());
    check_url(url.suffix());
    return Dialect::postgres;
  }
  const bool is_explicit_path = contains_pattern(address, R"(^(\.\.)?/)");
  const bool has_settings =
      contains_pattern(address, password_key) ||
      (!is_explicit_path && contains_pattern(address, "=") && !is_path_with_equals_sign(address));
  if (has_settings) return Dialect::postgres;
  if (contains_pattern(address, "://") || contains_pattern(address, "^postgres(ql)?:") ||
      (!is_explicit_path && contains_pattern(address, user_and_password))) {
    refuse_postgres_address();
  }
  return Dialect::sqlite;
}

void refuse_postgres_address() {
  fail(
      "the PostgreSQL address is not valid; write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
      "or settings that this libpq knows, as in \"host=HOST dbname=DATABASE\", with single quotes "
      "around a value that has spaces. For an SQLite file, start its path with ./");
}

void check_postgres_setting(std::string_view key, const std::string& value) {
  if (key.ends_with("password") || key.ends_with("secret")) return;
  // USER:PASSWORD with no @HOST reads as HOST:PORT.
  const bool is_bad_port = key == "port" && contains_pattern(value, R"([^\d,\s])");
  // These settings hold free text, such as celery:worker@web1, which may look like USER:PASSWORD@.
  const bool is_free_text = key.ends_with("application_name") || key == "options";
  if (is_bad_port || contains_pattern(value, password_key) ||
      (!is_free_text && contains_pattern(value, user_and_password))) {
    refuse_postgres_address();
  }
}

std::string without_passwords(const std::string& message) {
  // The literal USER:PASSWORD@ in refuse_postgres_address's advice must stay readable.
  static const std::regex in_url(R"((://(?!USER:PASSWORD@)[^\s:/]{0,256}:)\S{1,4096}@)");
  static const std::regex in_settings(
      R"(((?:password|passwd|pwd) {0,8}= {0,8})('[^']{0,4096}'|[^\s"]{1,4096}))",
      std::regex::icase);
  return std::regex_replace(std::regex_replace(message, in_url, "$1***@"), in_settings, "$1***");
}

}  // namespace netlift::store
