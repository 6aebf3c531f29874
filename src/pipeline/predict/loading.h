#pragma once

#include <functional>
#include <span>

#include "netlift/model.h"
#include "netlift/source.h"
#include "pipeline/predict/inputs.h"

namespace netlift::pipeline {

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
/// called once. It is called again only if the shape depends on the model, as when a picture or a
/// table feeds an inner tensor, or if a layer needs a size that the file leaves free.
ModelWithInputs load_for_data(const std::function<Model(const LoadOptions&)>& load,
                              LoadOptions load_options, std::span<const Source> sources,
                              const PredictOptions& options);

}  // namespace netlift::pipeline
