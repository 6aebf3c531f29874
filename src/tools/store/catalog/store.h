#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/store/catalog/database.h"
#include "tools/store/catalog/package.h"

namespace netlift::store {

/// One version of a model, without its files and its inspection.
struct Entry {
  std::int64_t id = 0;
  std::string name;
  std::int64_t version = 0;
  std::string description;
  /// When it was added, such as 2026-01-31T12:00:00Z.
  std::string added;
  std::string format;
  std::int64_t parameters = 0;
  std::int64_t bytes = 0;
  std::string checksum;
  /// Why the model cannot run; empty if it can. Any option in this text is spelled for the front
  /// end that added the model, so errors are never made from it: loading the model gives the
  /// causes again.
  std::string obstacle;
  /// The names, among the stored files, of the model and of its weights.
  std::string model_path;
  std::string weights_path;
  /// See options_json.
  std::string options;

  /// NAME@VERSION, such as "churn@2".
  std::string reference() const;
};

/// The models in a database. A `reference` is NAME or NAME@VERSION.
class Store {
 public:
  explicit Store(Database& database);

  /// Adds the next version of `name` in one transaction, and makes the tables if they are
  /// missing. The version's number is above any that the name has had.
  Entry add(const std::string& name, const std::string& description, const LoadedPackage& loaded);

  /// Every model, by name and version.
  std::vector<Entry> list();
  /// The version that the reference names, or else all, oldest first. Fails if there is none.
  std::vector<Entry> versions(std::string_view reference);
  /// The version that the reference names, or else the newest.
  Entry find(std::string_view reference) { return versions(reference).back(); }

  /// Model::json, as it was when the model was added.
  std::string inspection(const Entry& entry);

  /// The files, checked against the checksum. Nothing else reads the weights.
  Package fetch(const Entry& entry);
  /// The keys of the rows of files that `fetch(find(reference))` would read as the current user.
  /// It takes one query and reads no content, so it is a cheap check of a cached model: while the
  /// result stays the same, privileges and row security still let the user read that model.
  std::string visible_parts(std::string_view reference);

  /// Removes what `versions` gives, in one transaction, and returns it. Fails, and removes
  /// nothing, if row security or a trigger prevents one of the deletions.
  std::vector<Entry> remove(std::string_view reference);

 private:
  bool has_table(std::string_view name);
  bool has_trigger();
  /// 0 if the database holds no store.
  std::int64_t schema_version();
  /// Brings the tables to the newest schema, if may_alter_tables.
  void migrate();
  bool may_alter_tables();
  std::int64_t next_version(const std::string& name);
  std::vector<Entry> select(std::string_view condition, std::initializer_list<Parameter> values);
  void insert_files(std::int64_t id, const ModelFiles& files);

  Database& database_;
  bool is_postgres_;
  std::string prefix_;
};

/// Fails unless a model can have this name.
void require_model_name(const std::string& name);

}  // namespace netlift::store
