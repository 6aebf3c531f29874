#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "netlift/predict_options.h"
#include "netlift/tensor.h"
#include "pipeline/common/metadata.h"
#include "pipeline/dataset/targets.h"

namespace netlift::pipeline {

/// The examples that a model is trained on.
struct Dataset {
  /// The examples lie along the first axis. No tensor for pictures, which are read one by one.
  Tensor inputs;
  /// The paths of the pictures.
  std::vector<std::string> pictures;
  /// The columns that `inputs` came from; empty unless the data is a table.
  TrainedColumns columns;
  Targets targets;

  /// The number of examples.
  std::int64_t size() const { return targets.values.shape()[0]; }
};

struct DatasetOptions {
  /// A table, a .npy or .npz file, or a folder that has a folder of pictures for each class.
  std::string data;
  /// Columns of a table, an array of a .npz file, or a second .npy file. By default the target is
  /// the last column.
  std::vector<std::string> targets;
  /// Says whether the targets are classes or quantities. By default that is inferred from them.
  std::optional<Loss> loss;
};

/// What a pretrained model, on which new layers are trained, takes from a table.
struct BaseInput {
  DType dtype = DType::float32;
  /// The columns that it was trained on, if it stores them. PredictOptions::columns overrides them.
  TrainedColumns columns;
};

/// Reads a data set. `reading` gives the options for tables, and receives the notes.
Dataset read_dataset(const DatasetOptions& options, const PredictOptions& reading,
                     const BaseInput& base);

}  // namespace netlift::pipeline
