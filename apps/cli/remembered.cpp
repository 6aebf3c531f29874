#include "cli/remembered.h"

#include "api/description.h"
#include "api/trained_metadata.h"
#include "data/json.h"
#include "tensor/blame.h"

namespace netlift::cli {
namespace {

constexpr const char* columns_key = "netlift.columns";
constexpr const char* numbers_key = "netlift.column_numbers";
constexpr const char* width_key = "netlift.table_width";
constexpr const char* preset_key = "netlift.preprocess";
constexpr const char* mean_key = "netlift.mean";
constexpr const char* scale_key = "netlift.scale";
constexpr const char* bgr_key = "netlift.bgr";
constexpr const char* resampling_key = "netlift.resize";

std::string entry_of(const Model& model, const char* key) {
  const auto& metadata = model.metadata();
  const auto format = metadata.find(training_format_key);
  require(format == metadata.end() || format->second == training_format, model.name(),
          ": a newer netlift trained it, and this one cannot tell how to feed it");
  const auto found = metadata.find(key);
  return found != metadata.end() ? found->second : "";
}

std::vector<std::string> list_entry_of(const Model& model, const char* key) {
  const std::string json = entry_of(model, key);
  if (json.empty()) return {};
  return blaming(text(model.name(), ": ", key), [&] { return data::parse_json_labels(json); });
}

}  // namespace

std::map<std::string, std::string> remembering(const PictureRequest& pictures) {
  return {{preset_key, pictures.preset},
          {mean_key, pictures.mean},
          {scale_key, pictures.scale},
          {bgr_key, pictures.is_bgr ? "true" : ""},
          {resampling_key, pictures.resampling}};
}

std::map<std::string, std::string> remembering(const TrainedColumns& columns) {
  if (columns.numbers.empty()) return {};
  return {{columns_key, columns.names.empty() ? "" : json_list(columns.names)},
          {numbers_key, json_list(columns.numbers)},
          {width_key, columns.width}};
}

std::vector<std::string> remembered_labels(const Model& model) {
  return list_entry_of(model, labels_key);
}

TrainedColumns remembered_columns(const Model& model) {
  return {list_entry_of(model, columns_key), list_entry_of(model, numbers_key),
          entry_of(model, width_key)};
}

bool is_multi_label(const Model& model) { return entry_of(model, multi_label_key) == "true"; }

PictureRequest with_remembered_steps(PictureRequest typed, const Model& model) {
  if (!typed.changes_values()) {
    typed.preset = entry_of(model, preset_key);
    typed.mean = entry_of(model, mean_key);
    typed.scale = entry_of(model, scale_key);
    typed.is_bgr = entry_of(model, bgr_key) == "true";
  }
  if (typed.resampling.empty()) typed.resampling = entry_of(model, resampling_key);
  return typed;
}

}  // namespace netlift::cli
