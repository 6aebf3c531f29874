#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "io/arrays/text_arrays.h"
#include "io/tables/table.h"
#include "netlift/model.h"

namespace netlift::cli {

/// Some examples as a model's inputs.
struct Batch {
  std::vector<NamedTensor> inputs;
  /// A row for each example, of what tells it from the others.
  io::TextColumns ids;
  /// Where they are in their file, for an error's sake.
  std::string place;
};

/// The rows of a table or the pictures in a folder, read only as they are asked for.
class Examples {
 public:
  static constexpr std::int64_t all = std::numeric_limits<std::int64_t>::max();

  virtual ~Examples() = default;
  /// The next `count` examples, or as many as are left. The first call gives at least one.
  virtual std::optional<Batch> next(std::int64_t count) = 0;
  /// How many the model should take at a time.
  virtual std::int64_t batch_size(const Model& model) const = 0;
  /// From 0 to 1.
  virtual double progress() const = 0;
  /// The path of every picture within its folder; none for a table.
  virtual std::vector<std::string> picture_names() const { return {}; }

  Batch whole() { return next(all).value_or(Batch{}); }
};

/// Feeds `inputs` from a table's columns. A note says which, if they were not all asked for.
std::unique_ptr<Examples> examples_in(std::shared_ptr<io::TableReader> table,
                                      const std::vector<TensorInfo>& inputs, const Model& model,
                                      const TableRequest& request);

/// Feeds `input` from the pictures in a folder and below it, in the order of their paths.
std::unique_ptr<Examples> examples_in(const std::filesystem::path& folder, const TensorInfo& input,
                                      const Model& model, const PictureRequest& request);

}  // namespace netlift::cli
