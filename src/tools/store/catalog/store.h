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
  /// As 2026-01-31T12:00:00Z.
  std::string added;
  std::string format;
  std::int64_t parameters = 0;
  std::int64_t bytes = 0;
  std::string checksum;
  /// Why it cannot run; empty if it can.
  std::string obstacle;
  std::string model_path;
  std::string weights_path;
  std::string options;

  /// As "name@2".
  std::string reference() const;
};

/// The models in a database. A `reference` is NAME or NAME@VERSION.
class Store {
 public:
  explicit Store(Database& database);

  /// Adds the next version of `name` in one transaction, with the tables if they are missing. Its
  /// number is above any that the name has had.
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
  /// Lists the rows that `fetch(find(reference))` would read as this user, in one query. While the
  /// list stays the same, so does the user's right to the model.
  std::string visible_parts(std::string_view reference);

  /// Removes what `versions` gives, in one transaction, and returns it. Fails, and removes
  /// nothing, if the database keeps one of them.
  std::vector<Entry> remove(std::string_view reference);

 private:
  bool has_table(std::string_view name);
  bool has_trigger();
  /// 0 if the database holds no store.
  std::int64_t schema_version();
  /// Brings the tables to the newest schema, unless that is left to another.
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
