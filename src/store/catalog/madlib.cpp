#include "store/catalog/madlib.h"

#include <algorithm>

#include "tensor/fail.h"

namespace netlift::store {
namespace {

// A row for each column of the table: the table's name, quoted for a statement, and the column's.
const char* columns_query(Dialect dialect) {
  if (dialect == Dialect::sqlite) {
    return R"(SELECT printf('"%w"', $1), name FROM pragma_table_info($1))";
  }
  return "SELECT attrelid::regclass::text, attname::text FROM pg_catalog.pg_attribute "
         "WHERE attrelid = coalesce(to_regclass(quote_ident($1)), to_regclass($1)) "
         "AND attnum > 0 AND NOT attisdropped";
}

}  // namespace

Package fetch_madlib(Database& database, const std::string& table, std::optional<std::int64_t> id) {
  const std::vector<Row> columns = database.execute(columns_query(database.dialect()), {table});
  require(!columns.empty(), "there is no table named \"", table, "\"");
  const std::string& quoted = columns[0][0];
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(columns, [&](const Row& column) { return column[1] == name; });
  };
  for (const char* column : {"model_arch", "model_weights"}) {
    require(has(column), "the table ", quoted, " has no column ", column,
            ", so it is not one of MADlib's tables of models");
  }
  const std::string key = has("model_id") ? "model_id" : has("mst_key") ? "mst_key" : "";
  const bool chooses = id && !key.empty();
  const std::string select = text("SELECT CAST(model_arch AS text), model_weights FROM ", quoted);
  std::vector<Row> rows =
      chooses ? database.execute(text(select, " WHERE ", key, " = $1 LIMIT 2"), {*id})
              : database.execute(select + " LIMIT 2", {});
  require(rows.size() == 1, "the table ", quoted,
          rows.empty() ? " has no model" : " has several models",
          chooses ? text(" whose ", key, " is ", *id) : "",
          rows.empty() || chooses || key.empty() ? "" : text("; choose one by its ", key));

  Package package{{.model = "model_arch.json"}};
  package.add_file(package.files.model, std::move(rows[0][0]));
  if (!rows[0][1].empty()) {
    package.files.weights = "model_weights";
    package.add_file(package.files.weights, std::move(rows[0][1]));
  }
  return package;
}

}  // namespace netlift::store
