#include "tools/store/catalog/madlib.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error_context.h"
#include "read/keras/add_rescaling.h"

namespace netlift::store {

bool MadlibTable::TableInfo::has(std::string_view column) const {
  return std::ranges::count(columns, column) > 0;
}

MadlibTable::TableInfo MadlibTable::find(const std::string& name, NameSyntax syntax) const {
  const std::string query =
      database_.dialect() == Dialect::sqlite
          ? R"(SELECT printf('"%w"', $1), name FROM pragma_table_info($1))"
          : text(
                "SELECT attrelid::pg_catalog.regclass::text, attname::text FROM "
                "pg_catalog.pg_attribute "
                "WHERE attnum > 0 AND NOT attisdropped AND attrelid = coalesce(",
                syntax == NameSyntax::literal_or_sql ? "to_regclass(quote_ident($1)), " : "",
                "to_regclass($1))");
  TableInfo found;
  for (const Row& row : database_.execute(query, {name})) {
    found.name = row[0];
    found.columns.push_back(row[1]);
  }
  return found;
}

MadlibTable::MadlibTable(Database& database, const std::string& name, NameSyntax syntax)
    : database_(database), table_(find(name, syntax)) {
  require(!table_.columns.empty(), "there is no table named \"", name, "\"");
  for (const char* column : {"model_arch", "model_weights"}) {
    require(table_.has(column), "the table ", table_.name, " has no column ", column,
            ", so it is not one of MADlib's tables of models");
  }
}

Package MadlibTable::fetch(std::optional<std::int64_t> id) const {
  const std::string& quoted = table_.name;
  const std::string key = table_.has("model_id")  ? "model_id"
                          : table_.has("mst_key") ? "mst_key"
                                                  : "";
  require(!id || !key.empty(), "the table ", quoted, " has no model_id or mst_key to choose by");
  const std::string select = text("SELECT CAST(model_arch AS text), model_weights FROM ", quoted);
  std::vector<Row> rows =
      id ? database_.execute(text(select, " WHERE ", key, " = $1 LIMIT 2"), {*id})
         : database_.execute(select + " LIMIT 2", {});
  require(rows.size() == 1, "the table ", quoted,
          rows.empty() ? " has no model" : " has several models",
          id ? text(" whose ", key, " is ", *id) : "",
          rows.empty() || id || key.empty() ? "" : text("; choose one by its ", key));

  Package package{{.model = "model_arch.json"}};
  package.add_file(package.files.model, std::move(rows[0][0]));
  if (!rows[0][1].empty()) {
    package.files.weights = "model_weights";
    package.add_file(package.files.weights, std::move(rows[0][1]));
  }
  return package;
}

// What MADlib divides a fitted model's inputs by. A table of architectures has no summary.
double MadlibTable::normalizing_const() const {
  const char* summary_name =
      database_.dialect() == Dialect::sqlite
          ? R"(SELECT replace(substr($1, 2, length($1) - 2), '""', '"') || '_summary')"
          : "SELECT format('%s.%I', relnamespace::regnamespace, relname || '_summary') "
            "FROM pg_catalog.pg_class WHERE oid = to_regclass($1)";
  const TableInfo summary =
      find(database_.execute(summary_name, {table_.name}).at(0).at(0), NameSyntax::sql);
  if (!summary.has("normalizing_const")) return 1;
  const std::vector<Row> rows = database_.execute(
      text("SELECT DISTINCT CAST(CAST(coalesce(normalizing_const, 1) AS double precision) AS text) "
           "FROM ",
           summary.name),
      {});
  require(rows.size() == 1, "the table ", summary.name, " must hold one normalizing_const, not ",
          rows.size());
  const std::string& digits = rows[0][0];
  double divisor = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), divisor);
  require(divisor > 0 && std::isfinite(divisor), "the normalizing_const in ", summary.name,
          " must be above 0, not ", digits);
  return divisor;
}

Package MadlibTable::fetch_normalizing(std::optional<std::int64_t> id) const {
  Package package = fetch(id);
  const double divisor = normalizing_const();
  if (divisor == 1) return package;
  const std::span<const std::byte> json = package.files.contents.at(package.files.model).bytes;
  package.add_file(package.files.model, with_context(table_.name, [&] {
                     return keras::with_rescaled_inputs(json, 1 / divisor);
                   }));
  return package;
}

}  // namespace netlift::store
