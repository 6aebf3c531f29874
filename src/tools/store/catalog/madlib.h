#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/store/catalog/database.h"
#include "tools/store/catalog/package.h"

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

  /// The same with the normalising constant of its summary table as a first layer, so that the
  /// model takes what madlib_keras_predict takes.
  Package fetch_normalizing(std::optional<std::int64_t> id) const;

  /// As a statement spells it.
  const std::string& name() const { return table_.name; }

 private:
  // The name is quoted for a statement. There are no columns if there is no such table.
  struct Found {
    std::string name;
    std::vector<std::string> columns;

    bool has(std::string_view column) const;
  };

  Found find(const std::string& name, Spelling spelling) const;
  double normalizing_const() const;

  Database& database_;
  Found table_;
};

}  // namespace netlift::store
