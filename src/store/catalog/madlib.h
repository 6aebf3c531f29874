#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "store/catalog/database.h"
#include "store/catalog/package.h"

namespace netlift::store {

/// One of Apache MADlib's tables of models.
class MadlibTable {
 public:
  enum class Spelling : std::uint8_t {
    any,  // The name as it stands, or else as SQL spells it.
    sql,
  };

  /// Fails if there is no such table, or if it lacks MADlib's columns.
  MadlibTable(Database& database, const std::string& name, Spelling spelling = Spelling::any);

  /// `id` is a `model_id` in a table of architectures, and an `mst_key` in one of models that were
  /// fitted together. A table of one fitted model has none.
  Package fetch(std::optional<std::int64_t> id) const;

  /// What MADlib divides a fitted model's inputs by, as its summary table has it, unless that is 1.
  std::optional<std::string> normalizing_const() const;

 private:
  // The name is quoted for a statement. There are no columns if there is no such table.
  struct Found {
    std::string name;
    std::vector<std::string> columns;

    bool has(std::string_view column) const;
  };

  Found find(const std::string& name, Spelling spelling) const;

  Database& database_;
  Found table_;
};

}  // namespace netlift::store
