#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "netlift/model.h"

// Reading and writing the JSON columns of the table of models: `inspection` and `options`.
namespace netlift::store {

/// What `netlift inspect` shows of a model. The layers have no weights and no settings.
struct Inspection {
  static Inspection of(const Model& model);
  /// Reads what Model::json wrote.
  static Inspection parse(std::string_view json);

  std::string format;
  std::string saved_with;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  std::vector<Layer> layers;
  std::int64_t parameters = 0;
  std::optional<std::int64_t> macs;
  bool has_weights = true;
  bool is_stateful = false;
  std::vector<std::string> unsupported;
  std::vector<std::string> notes;
};

/// The options that a Package keeps, as JSON and back.
std::string options_json(const LoadOptions& options);
LoadOptions parse_options(std::string_view json);

/// Text that both databases can hold: a NUL, or a byte that is not UTF-8, becomes U+FFFD.
std::string as_valid_text(std::string_view bytes);

}  // namespace netlift::store
