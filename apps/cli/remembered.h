#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "netlift/model.h"

// What `fit` saves with a model, so that the other commands feed it as it was trained.
namespace netlift::cli {

/// The metadata for a model that was trained on these pictures, or on these columns of a table.
std::map<std::string, std::string> remembering(const PictureRequest& pictures);
std::map<std::string, std::string> remembering(const std::vector<std::string>& columns);

/// Each is empty if the model has none.
std::vector<std::string> remembered_labels(const Model& model);
std::vector<std::string> remembered_columns(const Model& model);

/// `typed`, with the model's own preprocessing and filter where it asks for none.
PictureRequest with_remembered_steps(PictureRequest typed, const Model& model);

}  // namespace netlift::cli
