#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "netlift/model.h"

// What `fit` saves with a model, so that the other commands feed it as it was trained.
namespace netlift::cli {

/// The columns of a table that a model was trained on, in the order of its input.
struct TrainedColumns {
  /// None unless each can be found again by its name.
  std::vector<std::string> names;
  /// From 1, among `width` columns.
  std::vector<std::string> numbers;
  std::string width;
};

/// The metadata for a model that was trained on these pictures, and takes their pixels as they are,
/// or on these columns. Empty entries take the place of what a base model remembered.
std::map<std::string, std::string> remembering(const PictureRequest& pictures,
                                               const std::string& scaling_in_graph);
std::map<std::string, std::string> remembering(const TrainedColumns& columns);

/// Each is empty if the model has none.
std::vector<std::string> remembered_labels(const Model& model);
TrainedColumns remembered_columns(const Model& model);

bool is_multi_label(const Model& model);

/// In words, the scaling of pictures that `fit` put into the model's graph; empty if none.
std::string remembered_scaling_in_graph(const Model& model);

/// `typed`, with the steps that are stored with the model where it asks for none.
PictureRequest with_remembered_steps(const PictureRequest& typed, const Model& model);

}  // namespace netlift::cli
