#include "pipeline/common/metadata.h"

#include "base/error_context.h"
#include "graph/trained_metadata.h"
#include "io/json/reader.h"
#include "io/json/writer.h"

namespace netlift::pipeline {
namespace {

constexpr const char* columns_key = "netlift.columns";
constexpr const char* numbers_key = "netlift.column_numbers";
constexpr const char* width_key = "netlift.table_width";

std::vector<std::string> stored_list(const Model& model, const char* key) {
  const std::string json = stored_entry(model, key);
  if (json.empty()) return {};
  return with_context(ErrorKind::bad_model, text(model.name(), ": ", key),
                      [&] { return io::parse_json_labels(json); });
}

std::string list_entry(const std::vector<std::string>& items) {
  // In ASCII, and with no spaces.
  const auto escaped = [](const std::string& item) { return io::Json(item); };
  return items.empty() ? "" : io::Json::list(items, escaped, io::JsonStyle::compact).str();
}

}  // namespace

std::string stored_entry(const Model& model, const std::string& key) {
  const Metadata& metadata = model.metadata();
  const auto format = metadata.find(training_format_key);
  require(format == metadata.end() || format->second == training_format ||
              format->second == first_training_format,
          ErrorKind::unsupported, model.name(),
          ": a newer netlift trained it, and this one cannot tell how to feed it");
  const auto found = metadata.find(key);
  return found != metadata.end() ? found->second : "";
}

std::vector<std::string> stored_labels(const Model& model) {
  return stored_list(model, labels_key);
}

bool is_multi_label(const Model& model) { return stored_entry(model, multi_label_key) == "true"; }

TrainedColumns stored_columns(const Model& model) {
  return {stored_list(model, columns_key), stored_list(model, numbers_key),
          stored_entry(model, width_key)};
}

Metadata metadata_for(const TrainedColumns& columns) {
  if (columns.numbers.empty()) return {};
  return {{columns_key, list_entry(columns.names)},
          {numbers_key, list_entry(columns.numbers)},
          {width_key, columns.width}};
}

}  // namespace netlift::pipeline
