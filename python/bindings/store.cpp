#include "tools/store/catalog/store.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "bindings/errors.h"
#include "bindings/model.h"
#include "bindings/objects.h"
#include "tools/store/catalog/address.h"
#include "tools/store/catalog/records.h"

// netlift/_store.py wraps the results in its own classes.

namespace netlift::python {
namespace {

// Runs the store's SQL on a Connection of netlift/_databases.py. Python's own drivers are used
// because a second copy of SQLite in the process would break the first one's file locks: POSIX
// drops all of a process's locks on a file when any of its descriptors for that file is closed.
class PythonDatabase : public store::Database {
 public:
  explicit PythonDatabase(nb::handle connection) : connection_(connection) {}

  store::Dialect dialect() const override {
    return nb::cast<bool>(connection_.attr("is_postgres")) ? store::Dialect::postgres
                                                           : store::Dialect::sqlite;
  }

  bool is_in_transaction() const override {
    return nb::cast<bool>(connection_.attr("is_in_transaction")());
  }

  std::vector<store::Row> execute(const std::string& sql,
                                  std::initializer_list<store::Parameter> parameters) override {
    nb::list values;
    for (const store::Parameter& parameter : parameters) {
      values.append(std::visit([](auto value) { return parameter_object(value); }, parameter));
    }
    std::vector<store::Row> rows;
    for (const nb::handle fields : connection_.attr("execute")(sql, values)) {
      store::Row& row = rows.emplace_back();
      for (const nb::handle field : fields) {
        if (nb::bytes bytes; nb::try_cast(field, bytes)) {
          row.emplace_back(bytes.c_str(), bytes.size());
        } else {
          row.push_back(field.is_none() ? "" : nb::cast<std::string>(field));
        }
      }
    }
    return rows;
  }

 private:
  static nb::object parameter_object(std::int64_t number) { return nb::int_(number); }
  static nb::object parameter_object(std::string_view words) { return to_python(words); }
  static nb::object parameter_object(std::span<const std::byte> bytes) {
    return nb::bytes(bytes.data(), bytes.size());
  }

  nb::handle connection_;
};

template <class Action>
auto with_store(nb::handle connection, const Action& action) {
  PythonDatabase database(connection);
  store::Store models(database);
  return raising("StoreError", [&] { return action(models); });
}

bool is_postgres_address(const nb::bytes& address) {
  return raising("StoreError", [&] {
    return store::dialect_of({address.c_str(), address.size()}) == store::Dialect::postgres;
  });
}

// `settings` is None if libpq could not parse the address.
void check_settings(const std::optional<std::map<std::string, std::string>>& settings) {
  raising("StoreError", [&] {
    if (!settings) store::refuse_postgres_address();
    for (const auto& [key, value] : *settings) store::check_postgres_setting(key, value);
  });
}

nb::list entry_fields(const std::vector<store::Entry>& entries) {
  nb::list fields;
  for (const store::Entry& entry : entries) {
    fields.append(nb::make_tuple(entry.id, entry.name, entry.version, entry.description,
                                 entry.added, entry.format, entry.parameters, entry.bytes,
                                 entry.checksum,
                                 entry.obstacle.empty() ? nb::none() : nb::cast(entry.obstacle)));
  }
  return fields;
}

nb::list add_to_store(nb::handle connection, const std::string& name,
                      const std::string& description, const PythonModel& self, nb::handle files) {
  store::Package package{files_from(files), load_options_from(self.origin.attr("options"))};
  return with_store(connection, [&](store::Store& models) {
    store::add_unread_files(package, self.model);
    return entry_fields({models.add(name, description, {package, self.model})});
  });
}

void bind_store(nb::module_& module) {
  using store::Store;
  module.def("is_postgres_address", is_postgres_address);
  module.def("check_settings", check_settings, nb::arg().none());
  module.def("add", add_to_store);
  module.def(
      "versions",
      [](nb::handle connection, const std::optional<std::string>& reference) {
        return entry_fields(with_store(connection, [&](Store& models) {
          return reference ? models.versions(*reference) : models.list();
        }));
      },
      nb::arg(), nb::arg().none());
  module.def("inspection", [](nb::handle connection, const std::string& reference) {
    return with_store(connection,
                      [&](Store& models) { return models.inspection(models.find(reference)); });
  });
  module.def("fetch", [](nb::handle connection, const std::string& reference) {
    store::Package package =
        with_store(connection, [&](Store& models) { return models.fetch(models.find(reference)); });
    return nb::make_tuple(to_python(std::move(package.files)),
                          store::options_json(package.options));
  });
  module.def("remove", [](nb::handle connection, const std::string& reference) {
    return entry_fields(
        with_store(connection, [&](Store& models) { return models.remove(reference); }));
  });
}

const Submodule store_submodule("store", bind_store);

}  // namespace
}  // namespace netlift::python
