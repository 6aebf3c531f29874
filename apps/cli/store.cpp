#include <algorithm>
#include <filesystem>
#include <map>

#include "base/error_context.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/loading.h"
#include "cli/terminal.h"
#include "io/save.h"
#include "tools/store/catalog/store.h"
#include "tools/store/clients/connect.h"

namespace netlift::cli {
namespace {

namespace fs = std::filesystem;

Json entry_json(const store::Entry& entry) {
  return Json::object({{"id", entry.id},
                       {"name", entry.name},
                       {"version", entry.version},
                       {"description", entry.description},
                       {"added", entry.added},
                       {"format", entry.format},
                       {"parameters", entry.parameters},
                       {"bytes", entry.bytes},
                       {"checksum", entry.checksum},
                       {"obstacle", entry.obstacle.empty() ? Json() : Json(entry.obstacle)}});
}

std::string default_name(const Request& request) {
  require(request.database.madlib_table.empty(), "give the model a name with --name");
  const fs::path path = fs::weakly_canonical(fs::absolute(request.model));
  return (fs::is_directory(path) ? path.filename() : fs::path(request.model).stem()).string();
}

// Where each of a stored model's files is written. A single file becomes `target`, unless that is a
// folder. Otherwise the files go inside `target`.
std::map<fs::path, FileContent> places_for(const ModelFiles& files, const fs::path& target) {
  const std::string folder = files.model + '/';
  const bool was_folder = std::ranges::all_of(
      files.contents, [&](const auto& file) { return file.first.starts_with(folder); });
  if (files.contents.size() == 1 && !was_folder && target.has_filename() &&
      !fs::is_directory(target)) {
    return {{target, files.contents.begin()->second}};
  }
  std::map<fs::path, FileContent> places;
  for (const auto& [name, content] : files.contents) {
    const fs::path place =
        target / fs::path(name).lexically_relative(was_folder ? files.model : ".");
    require(*place.lexically_relative(target).begin() != "..", "the stored name \"", name,
            "\" leads out of the folder");
    // The user did not choose these names, so do not overwrite: that could mix two models' files.
    require(!fs::exists(fs::symlink_status(place)), place.string(),
            " exists already; choose another folder");
    places.emplace(place, content);
  }
  return places;
}

}  // namespace

void store_add(const Request& request, const StoreRequest& options) {
  // Here the database is where a MODEL goes, not where it comes from.
  const bool is_madlib = !request.database.madlib_table.empty();
  const ModelSource source(request.model, is_madlib ? request : Request());
  const std::string name = options.name.empty() ? default_name(request) : options.name;
  store::require_model_name(name);
  const store::LoadedPackage loaded = source.pack(request.load);
  print_notes(loaded.model);
  if (request.has_limits) {
    print_note("--limit is not kept with the model; SQL scores it under the server's limits");
  }

  const auto database = store::connect(request.database.place, true);
  const store::Entry entry = store::Store(*database).add(name, options.description, loaded);
  if (request.json) {
    print_report(entry_json(entry));
  } else {
    print_line(text("Added ", entry.reference(), ": ", entry.format, " format, ",
                    counted(entry.parameters, "parameter"), ", ", with_commas(entry.bytes),
                    " bytes"));
  }
  if (!entry.obstacle.empty()) {
    print_note(text(entry.reference(), ": warning: it is stored, but it cannot run:"));
    for (const std::string& cause : loaded.model.unsupported()) print_note("  " + cause);
    if (!loaded.model.has_weights())
      print_note("  it has no weights; name their file with --weights");
  }
}

void store_list(const Request& request, const StoreRequest& options) {
  const auto database = store::connect(request.database.place);
  store::Store models(*database);
  const std::vector<store::Entry> entries =
      options.name.empty() ? models.list() : models.versions(options.name);
  if (request.json)
    return print_report(Json::object({{"models", Json::list(entries, entry_json)}}));
  TextTable table{{"Id", TextTable::right},
                  {"Name"},
                  {"Version", TextTable::right},
                  {"Added"},
                  {"Format"},
                  {"Parameters", TextTable::right},
                  {"Bytes", TextTable::right},
                  {"Checksum"},
                  {"Runs"},
                  {"Description"}};
  constexpr std::size_t shown_digits = 12;
  for (const store::Entry& entry : entries) {
    table.add({text(entry.id), entry.name, text(entry.version), entry.added, entry.format,
               with_commas(entry.parameters), with_commas(entry.bytes),
               entry.checksum.substr(0, shown_digits), entry.obstacle.empty() ? "yes" : "no",
               entry.description});
  }
  table.print();
}

void store_get(const Request& request, const StoreRequest& options) {
  require(!options.save.empty(), "the path to write to is empty");
  require_not_read(options.save, request);
  const auto database = store::connect(request.database.place);
  store::Store models(*database);
  const store::Entry entry = models.find(options.name);
  std::vector<std::string> written;
  for (const auto& [path, content] : places_for(models.fetch(entry).files, options.save)) {
    const fs::path folder = path.parent_path();
    if (path != options.save) with_context(path.string(), [&] { fs::create_directories(folder); });
    io::save_bytes(path,
                   {reinterpret_cast<const char*>(content.bytes.data()), content.bytes.size()});
    written.push_back(path.string());
  }
  if (request.json) {
    print_report(Json::object({{"model", entry_json(entry)}, {"files", written}}));
  } else {
    for (const std::string& path : written) print_line("Wrote " + path);
  }
}

void store_remove(const Request& request, const StoreRequest& options) {
  const auto database = store::connect(request.database.place);
  const std::vector<store::Entry> removed = store::Store(*database).remove(options.name);
  if (request.json) {
    print_report(Json::object({{"removed", Json::list(removed, entry_json)}}));
  } else {
    for (const store::Entry& entry : removed) print_line("Removed " + entry.reference());
  }
}

}  // namespace netlift::cli
