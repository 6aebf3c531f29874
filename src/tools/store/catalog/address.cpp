#include "tools/store/catalog/address.h"

#include <filesystem>
#include <regex>

#include "base/fail.h"

namespace netlift::store {
namespace {

// std::regex recurses for each character that it matches, so what it can match must be bounded.
constexpr std::size_t longest_address = 8192;

constexpr const char* password_key = R"((password|passwd|pwd)\s*=)";
constexpr const char* user_and_password = "^[^:]*:.*@";

bool holds(const std::string& words, const char* pattern) {
  return std::regex_search(words, std::regex(pattern, std::regex::icase));
}

// Such as runs/lr=0.1/models.db, or lr=0.1.db.
bool is_path_with_sign(const std::string& address) {
  std::error_code ignored;
  return std::filesystem::is_directory(std::filesystem::path(address).parent_path(), ignored) ||
         holds(address, R"(^(?!(database|db|dbname|host|service|user)=)[^\s;=]*=[^\s;=]*)"
                        R"(\.(db|sqlite3?)$)");
}

// libpq ends the password at the first @ or /, and takes the rest of it for a host or a port.
void check_url(const std::string& after_scheme) {
  const std::string before_query =
      std::regex_replace(after_scheme, std::regex(R"(\?[a-z_]+=.*)"), "");
  require(!holds(before_query, "^[^:]*:[^@/]*[@/].*@"),
          "the PostgreSQL URL is ambiguous; within its password or a name, write @ as %40 and / as "
          "%2F");
}

}  // namespace

Dialect dialect_of(const std::string& address) {
  require(!address.empty(), "the database's name is empty");
  require(address.size() <= longest_address, "the database's name has more than ", longest_address,
          " bytes");
  if (address.starts_with("./")) return Dialect::sqlite;
  if (std::smatch url; std::regex_search(address, url, std::regex(R"(^([\w+]+)://)"))) {
    require(url[1] == "postgresql" || url[1] == "postgres",
            "a database is an SQLite file's path or a postgresql:// URL, not ", url.str());
    check_url(url.suffix());
    return Dialect::postgres;
  }
  const bool is_explicit_path = holds(address, R"(^(\.\.)?/)");
  const bool has_settings =
      holds(address, password_key) ||
      (!is_explicit_path && holds(address, "=") && !is_path_with_sign(address));
  if (has_settings) return Dialect::postgres;
  if (holds(address, "://") || holds(address, "^postgres(ql)?:") ||
      (!is_explicit_path && holds(address, user_and_password))) {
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
  const bool is_bad_port = key == "port" && holds(value, R"([^\d,\s])");
  // Free text, such as celery:worker@web1, is no address that has slipped.
  const bool is_free_text = key.ends_with("application_name") || key == "options";
  if (is_bad_port || holds(value, password_key) ||
      (!is_free_text && holds(value, user_and_password))) {
    refuse_postgres_address();
  }
}

std::string without_passwords(const std::string& message) {
  // The form that a refusal spells out is no secret.
  static const std::regex in_url(R"((://(?!USER:PASSWORD@)[^\s:/]{0,256}:)\S{1,4096}@)");
  static const std::regex in_settings(
      R"(((?:password|passwd|pwd) {0,8}= {0,8})('[^']{0,4096}'|[^\s"]{1,4096}))",
      std::regex::icase);
  return std::regex_replace(std::regex_replace(message, in_url, "$1***@"), in_settings, "$1***");
}

}  // namespace netlift::store
