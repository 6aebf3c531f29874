// netlift_layers(name), a table-valued function. It reads the stored inspection and no weights.
#include <new>

#include "io/json/writer.h"
#include "sqlite/extension.h"
#include "tools/store/catalog/records.h"
#include "tools/store/catalog/store.h"
#include "tools/store/clients/sqlite_database.h"

namespace netlift::sqlite {
namespace {

constexpr const char* declaration =
    "CREATE TABLE x(position INTEGER, name TEXT, type TEXT, shape TEXT, parameters INTEGER, "
    "macs INTEGER, model TEXT HIDDEN)";
enum class Column : int { position, name, type, shape, parameters, macs, model };

struct LayersTable : sqlite3_vtab {
  sqlite3* connection;
};

struct LayersCursor : sqlite3_vtab_cursor {
  std::string model;
  std::vector<Layer> layers;
  std::size_t row = 0;
};

LayersCursor& cursor_of(sqlite3_vtab_cursor* cursor) { return *static_cast<LayersCursor*>(cursor); }

int report(sqlite3_vtab* table, const char* message, int code = SQLITE_ERROR) {
  sqlite3_free(table->zErrMsg);
  table->zErrMsg = sqlite3_mprintf("%s", message);
  return code;
}

int connect_table(sqlite3* connection, void* /*data*/, int /*count*/, const char* const* /*words*/,
                  sqlite3_vtab** table, char** /*error*/) {
  if (const int status = sqlite3_declare_vtab(connection, declaration)) return status;
  sqlite3_vtab_config(connection, SQLITE_VTAB_INNOCUOUS);
  *table = new (std::nothrow) LayersTable{{}, connection};
  return *table != nullptr ? SQLITE_OK : SQLITE_NOMEM;
}

// The function's argument arrives as a constraint on the hidden column. SQLITE_CONSTRAINT tells the
// planner to try another join order, in which the argument is known.
int choose_plan(sqlite3_vtab* table, sqlite3_index_info* plan) {
  bool is_named = false;
  for (int index = 0; index < plan->nConstraint; ++index) {
    const auto& constraint = plan->aConstraint[index];
    if (Column(constraint.iColumn) != Column::model ||
        constraint.op != SQLITE_INDEX_CONSTRAINT_EQ) {
      continue;
    }
    is_named = true;
    if (!constraint.usable) continue;
    plan->aConstraintUsage[index] = {.argvIndex = 1, .omit = 1};
    plan->estimatedCost = 1;
    return SQLITE_OK;
  }
  return is_named ? SQLITE_CONSTRAINT : report(table, "netlift_layers takes a model's name");
}

int start_rows(sqlite3_vtab_cursor* opened, int /*plan*/, const char* /*plan_text*/, int /*count*/,
               sqlite3_value** values) noexcept try {
  LayersCursor& cursor = cursor_of(opened);
  cursor.layers.clear();
  cursor.row = 0;
  if (sqlite3_value_type(values[0]) == SQLITE_NULL) return SQLITE_OK;
  cursor.model = text_in(values[0]);
  store::SqliteDatabase database(static_cast<LayersTable*>(opened->pVtab)->connection);
  store::Store models(database);
  cursor.layers = store::Inspection::parse(models.inspection(models.find(cursor.model))).layers;
  return SQLITE_OK;
} catch (const std::exception& error) {
  return report(opened->pVtab, error.what(), result_code_of(error));
}

void return_shape(sqlite3_context* context, const Layer& layer) {
  if (layer.outputs.empty()) return;
  const auto& shape = layer.outputs[0].shape;
  const auto size_json = [](std::int64_t size) { return size == free_size ? io::Json() : size; };
  if (shape) result_text(context, io::Json::list(*shape, size_json, io::JsonStyle::compact).str());
}

int return_column(sqlite3_vtab_cursor* opened, sqlite3_context* context, int column) noexcept try {
  const LayersCursor& cursor = cursor_of(opened);
  const Layer& layer = cursor.layers[cursor.row];
  switch (Column(column)) {
    case Column::position: sqlite3_result_int64(context, cursor.row); break;
    case Column::name: result_text(context, layer.name); break;
    case Column::type: result_text(context, layer.type); break;
    case Column::shape: return_shape(context, layer); break;
    case Column::parameters: sqlite3_result_int64(context, layer.parameters); break;
    case Column::macs:
      if (layer.macs) sqlite3_result_int64(context, *layer.macs);
      break;
    case Column::model: result_text(context, cursor.model); break;
  }
  return SQLITE_OK;
} catch (const std::exception& error) {
  return report(opened->pVtab, error.what(), result_code_of(error));
}

constexpr sqlite3_module layers_module{
    .xConnect = connect_table,
    .xBestIndex = choose_plan,
    .xDisconnect =
        [](sqlite3_vtab* table) {
          delete static_cast<LayersTable*>(table);
          return SQLITE_OK;
        },
    .xOpen =
        [](sqlite3_vtab*, sqlite3_vtab_cursor** cursor) {
          *cursor = new (std::nothrow) LayersCursor{};
          return *cursor != nullptr ? SQLITE_OK : SQLITE_NOMEM;
        },
    .xClose =
        [](sqlite3_vtab_cursor* cursor) {
          delete &cursor_of(cursor);
          return SQLITE_OK;
        },
    .xFilter = start_rows,
    .xNext =
        [](sqlite3_vtab_cursor* cursor) {
          ++cursor_of(cursor).row;
          return SQLITE_OK;
        },
    .xEof =
        [](sqlite3_vtab_cursor* cursor) {
          return int(cursor_of(cursor).row >= cursor_of(cursor).layers.size());
        },
    .xColumn = return_column,
    .xRowid =
        [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
          *id = cursor_of(cursor).row;
          return SQLITE_OK;
        }};

}  // namespace

int add_layers_table(sqlite3* connection) {
  return sqlite3_create_module(connection, "netlift_layers", &layers_module, nullptr);
}

}  // namespace netlift::sqlite
