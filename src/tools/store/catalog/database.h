#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace netlift::store {

enum class Dialect : std::uint8_t { sqlite, postgres };

/// What $1, $2, ... stand for in a statement. Text is UTF-8.
using Parameter = std::variant<std::int64_t, std::string_view, std::span<const std::byte>>;

/// One row of a result. The store's statements cast every column to text or bytes, so that no
/// connection has to decode other types. NULL is an empty string.
using Row = std::vector<std::string>;

/// A connection to SQLite or PostgreSQL. The command, the Python package and the two extensions
/// each implement it, so they all share the store's SQL.
class Database {
 public:
  virtual ~Database() = default;

  virtual Dialect dialect() const = 0;
  virtual bool is_in_transaction() const = 0;

  /// Runs one statement. Throws if the database refuses it.
  virtual std::vector<Row> execute(const std::string& sql,
                                   std::initializer_list<Parameter> parameters) = 0;
};

}  // namespace netlift::store
