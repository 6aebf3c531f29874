#include "tools/store/catalog/store.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/error_context.h"
#include "base/text/suggestion.h"
#include "model/model_files.h"
#include "tools/store/catalog/migrations.h"
#include "tools/store/catalog/records.h"

namespace netlift::store {
namespace {

constexpr std::int64_t newest_schema = std::ssize(sqlite_migrations);
constexpr std::size_t max_name_bytes = 255;
// A file is stored in parts of this size, because pg_dump cannot write a value of 512 MB, and
// because each value is copied whole on its way into and out of the database.
constexpr std::size_t part_bytes = 64 << 20;
// The letters of "netlift", as the key of PostgreSQL's advisory lock.
constexpr std::int64_t writer_lock_key = 0x6e65746c696674;

std::int64_t parse_integer(std::string_view digits) {
  std::int64_t number = -1;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

void require_text(std::string_view what, std::string_view value) {
  require(as_valid_text(value) == value, what, " must be UTF-8, with no NUL");
}

struct Reference {
  std::string_view name;
  std::optional<std::int64_t> version;
};

Reference parse_reference(std::string_view word) {
  const std::size_t sign = word.find_last_not_of("0123456789");
  if (sign == word.npos || sign + 1 == word.size() || word[sign] != '@') return {word};
  return {word.substr(0, sign), parse_integer(word.substr(sign + 1))};
}

std::string obstacle_of(const Model& model) {
  std::string causes = model.has_weights() ? "" : "it has no weights";
  for (const std::string& cause : model.unsupported()) {
    causes += text(causes.empty() ? "" : "\n", cause);
  }
  return as_valid_text(causes);
}

// Runs `action` in a transaction that excludes other writers, so that two of them never choose the
// same version or both make the tables. A transaction that is already open is joined.
template <class Action>
auto in_write_transaction(Database& database, const Action& action) {
  const bool is_postgres = database.dialect() == Dialect::postgres;
  const auto with_lock = [&] {
    if (is_postgres) {
      database.execute("SELECT pg_catalog.pg_advisory_xact_lock($1)::text", {writer_lock_key});
    }
    return action();
  };
  if (database.is_in_transaction()) return with_lock();
  database.execute(is_postgres ? "BEGIN ISOLATION LEVEL READ COMMITTED" : "BEGIN IMMEDIATE", {});
  try {
    auto result = with_lock();
    database.execute("COMMIT", {});
    return result;
  } catch (...) {
    // After some errors the database has ended the transaction itself.
    if (database.is_in_transaction()) database.execute("ROLLBACK", {});
    throw;
  }
}

}  // namespace

void require_model_name(const std::string& name) {
  require(!name.empty() && name.size() <= max_name_bytes, "a model's name has 1 to ",
          max_name_bytes, " bytes, not ", name.size());
  require_text("the model's name", name);
  require(!parse_reference(name).version, "\"", name,
          "\" cannot be a model's name, since it reads as NAME@VERSION; versions are numbered as "
          "they are added");
}

std::string Entry::reference() const { return text(name, '@', version); }

Store::Store(Database& database)
    : database_(database),
      is_postgres_(database.dialect() == Dialect::postgres),
      prefix_(is_postgres_ ? "netlift." : "netlift_") {}

// This reads pg_tables because to_regclass uses a cache, which can miss a table that another
// writer has only just committed.
bool Store::has_table(std::string_view name) {
  const char* probe = is_postgres_ ? "SELECT tablename::text FROM pg_catalog.pg_tables "
                                     "WHERE schemaname = 'netlift' AND tablename = $1"
                                   : "SELECT name FROM pragma_table_info('netlift_' || $1)";
  return !database_.execute(probe, {name}).empty();
}

bool Store::has_trigger() {
  const char* probe = is_postgres_
                          ? "SELECT tgname::text FROM pg_catalog.pg_trigger "
                            "WHERE tgrelid = 'netlift.models'::regclass AND tgname = 'retire_each'"
                          : "SELECT name FROM sqlite_master WHERE name = 'netlift_retire_removed'";
  return !database_.execute(probe, {}).empty();
}

std::int64_t Store::schema_version() {
  if (!has_table("schema_version")) return 0;
  // A restore into tables that exist adds a second row, and a schema-only restore leaves none.
  const std::int64_t version = parse_integer(database_.execute(
      text("SELECT CAST(coalesce(max(version), 1) AS text) FROM ", prefix_, "schema_version"),
      {})[0][0]);
  require(version <= newest_schema, ErrorKind::unsupported, "the store has schema version ",
          version, ", and this netlift knows none after ", newest_schema, "; use a newer netlift");
  return version;
}

// In PostgreSQL only the tables' owner can migrate them. Tables that belong to version 1 of the
// extension are left to ALTER EXTENSION UPDATE, since the server may still have that version's
// library, which cannot read a later schema.
bool Store::may_alter_tables() {
  const char* probe =
      "SELECT relname::text FROM pg_catalog.pg_class AS c WHERE oid = 'netlift.models'::regclass "
      "AND pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relowner, relnamespace, "
      "'CREATE') "
      "AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend "
      "WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e')";
  return !is_postgres_ || !database_.execute(probe, {}).empty();
}

void Store::migrate() {
  std::int64_t version = schema_version();
  // A copy of the tables alone, such as pg_dump --table makes, comes without the trigger.
  if (version > 1 && !has_trigger()) version = 1;
  if (version == newest_schema || (version > 0 && !may_alter_tables())) return;
  // CREATE SCHEMA IF NOT EXISTS would need the right to make schemas even when this one exists.
  const char* probe = "SELECT nspname::text FROM pg_catalog.pg_namespace WHERE nspname = 'netlift'";
  if (is_postgres_ && database_.execute(probe, {}).empty()) {
    database_.execute("CREATE SCHEMA netlift", {});
  }
  for (; version < newest_schema; ++version) {
    std::string_view script = (is_postgres_ ? postgres_migrations : sqlite_migrations).at(version);
    while (!script.empty()) {
      const std::string_view statement = script.substr(0, script.find("\n\n"));
      database_.execute(std::string(statement), {});
      script.remove_prefix(std::min(script.size(), statement.size() + 2));
    }
  }
}

// One query reads both tables, so it cannot miss a version that is being removed.
std::int64_t Store::next_version(const std::string& name) {
  std::string used = text("SELECT version FROM ", prefix_, "models WHERE name = $1");
  if (has_table("retired")) {
    used += text(" UNION ALL SELECT version FROM ", prefix_, "retired WHERE ",
                 is_postgres_ ? "name_sha256 = sha256(convert_to($1, 'UTF8'))" : "name = $1");
  }
  const std::string query =
      text("SELECT CAST(coalesce(max(version), 0) + 1 AS text) FROM (", used, ") AS used");
  return parse_integer(database_.execute(query, {name})[0][0]);
}

std::vector<Entry> Store::select(std::string_view condition,
                                 std::initializer_list<Parameter> values) {
  const char* added =
      is_postgres_ ? R"(to_char(added AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"'))" : "added";
  const std::string query = text(
      "SELECT CAST(id AS text), name, CAST(version AS text), description, ", added,
      ", format, CAST(parameters AS text), CAST(bytes AS text), checksum, obstacle, model_path, "
      "weights_path, CAST(options AS text) FROM ",
      prefix_, "models AS m WHERE ", condition, " ORDER BY m.name, m.version");
  std::vector<Entry> entries;
  for (const Row& row : database_.execute(query, values)) {
    entries.push_back({parse_integer(row[0]), row[1], parse_integer(row[2]), row[3], row[4], row[5],
                       parse_integer(row[6]), parse_integer(row[7]), row[8], row[9], row[10],
                       row[11], row[12]});
  }
  return entries;
}

void Store::insert_files(std::int64_t id, const ModelFiles& files) {
  const std::string insert = text("INSERT INTO ", prefix_,
                                  "files (model_id, path, part, content) VALUES ($1, $2, $3, $4)");
  for (const auto& [path, content] : files.contents) {
    std::span<const std::byte> rest = content.bytes;
    for (std::int64_t part = 0; part == 0 || !rest.empty(); ++part) {
      const std::size_t size = std::min(rest.size(), part_bytes);
      database_.execute(insert, {id, path, part, rest.first(size)});
      rest = rest.subspan(size);
    }
  }
}

Entry Store::add(const std::string& name, const std::string& description,
                 const LoadedPackage& loaded) {
  const Package& package = loaded.package;
  const Model& model = loaded.model;
  require_model_name(name);
  require_text("the description", description);
  for (const auto& [path, content] : package.files.contents) require_text("a file's name", path);
  require_storable(package.bytes());
  const std::string checksum = package.checksum();
  const std::string inspection = model.json();
  const char* as_json = is_postgres_ ? "::json" : "";
  const std::string insert =
      text("INSERT INTO ", prefix_,
           "models (name, version, description, format, parameters, bytes, checksum, obstacle, "
           "model_path, weights_path, options, inspection) "
           "VALUES ($1, $2, $3, $4, $5, $6, $7, nullif($8, ''), $9, $10, $11",
           as_json, ", $12", as_json, ")");
  return in_write_transaction(database_, [&] {
    migrate();
    const std::int64_t version = next_version(name);
    database_.execute(insert, {name, version, description, model.format(), model.parameters(),
                               package.bytes(), checksum, obstacle_of(model), package.files.model,
                               package.files.weights, options_json(package.options), inspection});
    Entry entry = find(text(name, '@', version));
    insert_files(entry.id, package.files);
    return entry;
  });
}

std::vector<Entry> Store::list() {
  return schema_version() > 0 ? select("1 = 1", {}) : std::vector<Entry>();
}

std::vector<Entry> Store::versions(std::string_view reference) {
  require_text("the model's name", reference);
  const Reference wanted = parse_reference(reference);
  require(schema_version() > 0, "there is no model named \"", wanted.name,
          "\"; the database holds no store");
  std::vector<Entry> entries = select("name = $1", {wanted.name});
  if (entries.empty()) {
    std::vector<std::string> names;
    for (const Entry& entry : list()) {
      if (names.empty() || names.back() != entry.name) names.push_back(entry.name);
    }
    fail("there is no model named \"", wanted.name, "\"", suggestion(wanted.name, names));
  }
  if (!wanted.version) return entries;
  const auto found = std::ranges::find(entries, *wanted.version, &Entry::version);
  require(found != entries.end(), "there is no model \"", reference, "\"; the newest version is ",
          entries.back().version);
  return {*found};
}

std::string Store::inspection(const Entry& entry) {
  std::vector<Row> rows = database_.execute(
      text("SELECT CAST(inspection AS text) FROM ", prefix_, "models WHERE id = $1"), {entry.id});
  require(!rows.empty(), entry.reference(), " has just been removed");
  return std::move(rows[0][0]);
}

Package Store::fetch(const Entry& entry) {
  const std::string of_model = text(" FROM ", prefix_, "files AS f WHERE model_id = $1");
  std::map<std::string, std::string> contents;
  // A part at a time, so that the model is in memory only once.
  for (const Row& part : database_.execute(
           text("SELECT path, CAST(part AS text)", of_model, " ORDER BY f.path, f.part"),
           {entry.id})) {
    for (const Row& row :
         database_.execute(text("SELECT content", of_model, " AND path = $2 AND part = $3"),
                           {entry.id, part[0], parse_integer(part[1])})) {
      contents[part[0]] += row[0];
    }
  }
  return with_context(ErrorKind::bad_model, entry.reference(), [&] {
    Package package{{.model = entry.model_path, .weights = entry.weights_path},
                    parse_options(entry.options)};
    for (auto& [path, content] : contents) package.add_file(path, std::move(content));
    require(package.checksum() == entry.checksum,
            "its files do not match its checksum, so they were changed, removed or damaged, or "
            "some are hidden from this user");
    // Called for its check: it refuses a file name that would lead out of the folder into which
    // the caller may write the files.
    memory_of(package.files);
    return package;
  });
}

std::string Store::visible_parts(std::string_view reference) {
  const auto [name, version] = parse_reference(reference);
  // The test of `content` is there to make the database check the privilege to read that column.
  const std::string query =
      text("SELECT CAST(model_id AS text), path, CAST(part AS text) FROM ", prefix_,
           "files AS f WHERE content IS NOT NULL AND model_id = (SELECT id FROM ", prefix_,
           "models WHERE name = $1 AND $2 IN (0, version) ORDER BY version DESC LIMIT 1) "
           "ORDER BY f.path, f.part");
  std::string listing;
  for (const Row& row : database_.execute(query, {name, version.value_or(0)})) {
    for (const std::string& field : row) listing.append(field).push_back('\0');
  }
  return listing;
}

std::vector<Entry> Store::remove(std::string_view reference) {
  return in_write_transaction(database_, [&] {
    std::vector<Entry> entries = versions(reference);
    migrate();
    for (const Entry& entry : entries) {
      // The trigger deletes files too, but it runs after their model is gone, and by then a forced
      // row security policy may hide them from it.
      database_.execute(text("DELETE FROM ", prefix_, "files WHERE model_id = $1"), {entry.id});
      // Row security skips the rows that it protects, and reports no error.
      database_.execute(text("DELETE FROM ", prefix_, "models WHERE id = $1"), {entry.id});
      require(select("id = $1", {entry.id}).empty(), entry.reference(),
              " is not removed: row security or a trigger keeps this user from deleting it");
    }
    const Entry& last = entries.back();
    require(
        next_version(last.name) > last.version, last.reference(),
        " is not removed, since no trigger records its number, which would go to another "
        "model; run ALTER EXTENSION netlift UPDATE, or with no extension have the tables' owner "
        "add or remove a model");
    return entries;
  });
}

}  // namespace netlift::store
