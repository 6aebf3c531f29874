#pragma once

#include <map>
#include <string>
#include <vector>

#include "netlift/model.h"

// What training stores in a model's metadata, so that the model is later fed as it was trained.
// Each reader fails if a newer netlift wrote the metadata, since its entries may mean something
// else.
namespace netlift::pipeline {

using Metadata = std::map<std::string, std::string>;

/// The columns of the table that a model was trained on, in the order in which its input has them.
struct TrainedColumns {
  /// Empty unless each column had a name of its own.
  std::vector<std::string> names;
  /// The columns' numbers from 1, in digits.
  std::vector<std::string> numbers;
  /// How many columns that table had, in digits.
  std::string width;
};

/// The entry under this key, or an empty string.
std::string stored_entry(const Model& model, const std::string& key);

/// The classes' names; empty if the model has none.
std::vector<std::string> stored_labels(const Model& model);

/// True if any number of classes may apply to an example, not only the best one.
bool is_multi_label(const Model& model);

/// Empty if the model was not trained on a table.
TrainedColumns stored_columns(const Model& model);

/// The entries that `stored_columns` reads. An empty entry replaces that of a base model.
Metadata metadata_for(const TrainedColumns& columns);

}  // namespace netlift::pipeline
