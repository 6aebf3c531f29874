#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "netlift/model.h"
#include "netlift/predict_options.h"
#include "netlift/source.h"
#include "pipeline/predict/batches.h"
#include "pipeline/predict/sources.h"

// Gives the user's data to a model: finds each source's input, and loads the model to suit them.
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

struct ModelWithInputs {
  Model model;
  /// What the model was loaded with, including the shapes that came from the data.
  LoadOptions load_options;
  ModelInputs inputs;
};

/// Loads a model to suit some data. An inner tensor that a source names becomes an input, and a
/// model that cannot run without its inputs' shapes takes them from the data.
///
/// The data is opened first and its shapes go into LoadOptions::data_shapes, so `load` is usually
/// called once. It is called again only if a layer needs a size that the file leaves free and that
/// the data has only once it is matched to the model, or in order to refuse the data.
ModelWithInputs load_for_data(const std::function<Model(const LoadOptions&)>& load,
                              LoadOptions load_options, std::span<const Source> sources,
                              const PredictOptions& options);

}  // namespace netlift::pipeline
