#include "cli/remembered.h"

#include <string_view>

#include "base/error_context.h"
#include "base/text/strings.h"
#include "graph/trained_metadata.h"
#include "io/json/reader.h"
#include "model/description.h"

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
constexpr const char* background_key = "netlift.background";
constexpr const char* in_graph_key = "netlift.scaling_in_graph";

std::string entry_of(const Model& model, const char* key) {
  const auto& metadata = model.metadata();
  const auto format = metadata.find(training_format_key);
  require(format == metadata.end() || format->second == training_format ||
              format->second == first_training_format,
          model.name(), ": a newer netlift trained it, and this one cannot tell how to feed it");
  const auto found = metadata.find(key);
  return found != metadata.end() ? found->second : "";
}

std::vector<std::string> list_entry_of(const Model& model, const char* key) {
  const std::string json = entry_of(model, key);
  if (json.empty()) return {};
  return with_context(text(model.name(), ": ", key), [&] { return io::parse_json_labels(json); });
}

// ONNX's standard says that these keys and their values are in any letter case.
std::string onnx_image_entry(const Model& model, std::string_view key) {
  for (const auto& [name, value] : model.metadata()) {
    if (lower_case(name) == key) return lower_case(value);
  }
  return "";
}

PictureRequest scaling_in_onnx_entries(const Model& model) {
  const std::string range = onnx_image_entry(model, "image.nominalpixelrange");
  const bool is_bgr = onnx_image_entry(model, "image.bitmappixelformat").starts_with("bgr");
  if (range == "nominalrange_0_255") return {.scale = "1", .is_bgr = is_bgr};
  if (range == "normalized_0_1") return {.scale = "1/255", .is_bgr = is_bgr};
  if (range == "normalized_1_1") return {.mean = "127.5", .scale = "1/127.5", .is_bgr = is_bgr};
  // Windows ML, for which the entries were made, then gives pixels of 0 to 255.
  return {.is_bgr = is_bgr && range.empty()};
}

PictureRequest stored_scaling(const Model& model) {
  PictureRequest stored{entry_of(model, preset_key), entry_of(model, mean_key),
                        entry_of(model, scale_key), entry_of(model, bgr_key) == "true"};
  if (stored.changes_values()) return stored;
  // The first format has no entry for a classifier that was trained on pixels as they are.
  const bool is_of_plain_pixels = entry_of(model, training_format_key) == first_training_format &&
                                  !entry_of(model, labels_key).empty() &&
                                  entry_of(model, numbers_key).empty();
  return is_of_plain_pixels ? PictureRequest{"none"} : scaling_in_onnx_entries(model);
}

}  // namespace

std::map<std::string, std::string> remembering(const PictureRequest& pictures,
                                               const std::string& scaling_in_graph) {
  return {{training_format_key, training_format},
          {preset_key, "none"},
          {mean_key, ""},
          {scale_key, ""},
          {bgr_key, ""},
          {in_graph_key, scaling_in_graph},
          {resampling_key, pictures.resampling},
          {background_key, pictures.background}};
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

std::string remembered_scaling_in_graph(const Model& model) {
  return entry_of(model, in_graph_key);
}

PictureRequest with_remembered_steps(const PictureRequest& typed, const Model& model) {
  PictureRequest steps = typed.changes_values() ? typed : stored_scaling(model);
  steps.resampling = typed.resampling.empty() ? entry_of(model, resampling_key) : typed.resampling;
  steps.background = typed.background.empty() ? entry_of(model, background_key) : typed.background;
  return steps;
}

}  // namespace netlift::cli
