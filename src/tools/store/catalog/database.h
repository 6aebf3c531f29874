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

/// A statement selects only text and bytes, which need no decoding. NULL is empty.
using Row = std::vector<std::string>;

/// A connection, as a client or from inside the database. The store's SQL is written once on this.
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
