#include "tools/store/catalog/records.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error_context.h"

namespace netlift::store {
namespace {

using Record = nlohmann::json;

std::optional<std::int64_t> optional_integer(const Record& count) {
  return count.is_null() ? std::nullopt : std::optional(count.get<std::int64_t>());
}

std::vector<TensorInfo> parse_tensor_infos(const Record& list) {
  std::vector<TensorInfo> tensors;
  for (const Record& tensor : list) {
    TensorInfo& info = tensors.emplace_back(TensorInfo{tensor.at("name")});
    const std::optional<DType> dtype = dtype_named(tensor.at("dtype").get<std::string>());
    if (!dtype) fail("\"", info.name, "\" has an unknown dtype");
    info.dtype = *dtype;
    if (tensor.at("shape").is_null()) continue;
    std::vector<std::int64_t>& sizes = info.shape.emplace();
    for (const Record& size : tensor.at("shape"))
      sizes.push_back(optional_integer(size).value_or(free_size));
  }
  return tensors;
}

}  // namespace

Inspection Inspection::of(const Model& model) {
  return {model.format(),      model.saved_with(),  model.inputs(), model.outputs(),
          model.layers(),      model.parameters(),  model.macs(),   model.has_weights(),
          model.is_stateful(), model.unsupported(), model.notes()};
}

Inspection Inspection::parse(std::string_view json) {
  return with_context(ErrorKind::bad_model, "the stored inspection is damaged", [&] {
    const Record root = Record::parse(json);
    std::vector<Layer> layers;
    for (const Record& layer : root.at("layers")) {
      layers.push_back({.name = layer.at("name"),
                        .type = layer.at("type"),
                        .inputs = layer.at("inputs"),
                        .outputs = parse_tensor_infos(layer.at("outputs")),
                        .parameters = layer.at("parameters"),
                        .macs = optional_integer(layer.at("macs"))});
    }
    return Inspection{root.at("format"),
                      root.at("saved_with"),
                      parse_tensor_infos(root.at("inputs")),
                      parse_tensor_infos(root.at("outputs")),
                      std::move(layers),
                      root.at("parameters"),
                      optional_integer(root.at("macs")),
                      root.at("has_weights"),
                      root.at("stateful"),
                      root.at("unsupported"),
                      root.at("notes")};
  });
}

std::string options_json(const LoadOptions& options) {
  Record record{{"signature", options.signature},
                {"outputs", options.outputs},
                {"shapes", options.shapes},
                {"replace", options.replacements}};
  if (!options.keras_version.empty()) record["keras_version"] = options.keras_version;
  if (!options.keras_backend.empty()) record["keras_backend"] = options.keras_backend;
  return with_context("the options cannot be stored", [&] { return record.dump(); });
}

LoadOptions parse_options(std::string_view json) {
  return with_context(ErrorKind::bad_model, "the stored options are damaged", [&] {
    const Record record = Record::parse(json);
    return LoadOptions{.signature = record.at("signature"),
                       .outputs = record.at("outputs"),
                       .shapes = record.at("shapes"),
                       .replacements = record.at("replace"),
                       .keras_version = record.value("keras_version", ""),
                       .keras_backend = record.value("keras_backend", "")};
  });
}

std::string as_valid_text(std::string_view bytes) {
  std::string value(bytes);
  // 0xFF is never valid UTF-8, so the JSON writer replaces it along with every other bad byte.
  std::ranges::replace(value, '\0', '\xff');
  return Record::parse(Record(value).dump(-1, ' ', false, Record::error_handler_t::replace));
}

}  // namespace netlift::store
