#pragma once

#include <memory>
#include <string>
#include <vector>

#include "netlift/model.h"
#include "netlift/predict_options.h"
#include "pipeline/predict/batches.h"
#include "pipeline/predict/sources.h"

namespace netlift::pipeline {

/// The user's data as a model's inputs.
struct ModelInputs {
  /// Empty while there are `batches`.
  std::vector<NamedTensor> tensors;
  /// Set if the data is one table or one set of pictures, which can then be run in parts.
  std::unique_ptr<BatchReader> batches;
  bool has_pictures = false;
  /// The pictures' file names, in order. For those of a folder, their paths within it.
  std::vector<std::string> picture_names;

  /// Reads any `batches` into `tensors`.
  void read_all();
};

/// Decides which source feeds which input, and converts it. `sources` have been through
/// `split_sources`. The options must outlive the result.
ModelInputs match_inputs(std::vector<OpenSource>& sources, const Model& model,
                         const PredictOptions& options);

/// All of a source, converted for the tensor that it names.
const Tensor& tensor_of(OpenSource& source, const Model& model, const PredictOptions& options);

/// True for an input of the file that the chosen outputs do not depend on.
bool is_unneeded(const Model& model, const std::string& name);

}  // namespace netlift::pipeline
