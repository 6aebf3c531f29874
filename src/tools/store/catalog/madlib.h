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
  /// How the table's name is read.
  enum class NameSyntax : std::uint8_t {
    literal_or_sql,  // As the exact name of a table or, if there is no such table, as SQL.
    sql,             // As SQL: it may have quotes and a schema, and is folded to lower case.
  };

  /// Fails if there is no such table, or if it lacks MADlib's columns.
  MadlibTable(Database& database, const std::string& name,
              NameSyntax syntax = NameSyntax::literal_or_sql);

  /// `id` is a `model_id` in a table of architectures, and an `mst_key` in the output of
  /// madlib_keras_fit_multiple_model. The output of madlib_keras_fit has one model and needs no id.
  Package fetch(std::optional<std::int64_t> id) const;

  /// The same with the normalising constant of its summary table as a first layer, so that the
  /// model takes what madlib_keras_predict takes.
  Package fetch_normalizing(std::optional<std::int64_t> id) const;

  /// The table's name, quoted for use in a statement.
  const std::string& name() const { return table_.name; }

 private:
  // The name is quoted for a statement. There are no columns if there is no such table.
  struct TableInfo {
    std::string name;
    std::vector<std::string> columns;

    bool has(std::string_view column) const;
  };

  TableInfo find(const std::string& name, NameSyntax syntax) const;
  double normalizing_const() const;

  Database& database_;
  TableInfo table_;
};

}  // namespace netlift::store
