#pragma once

#include <optional>

#include "io/pictures/normalization.h"
#include "io/tables/table_reader.h"
#include "netlift/predict_options.h"

namespace netlift::pipeline {

/// The normalisation that `preprocess`, `mean`, `scale` and `bgr` ask for; nothing if none is set.
std::optional<io::Normalization> normalization_in(const PredictOptions& options);

io::TableOptions table_options_in(const PredictOptions& options);

/// True if the user gave labels, as a file or as a list.
bool gives_labels(const PredictOptions& options);

/// Fails if the options contradict each other, or if one is for a kind of data that was not given
/// and so would have no effect.
void require_options_apply(const PredictOptions& options, bool has_pictures, bool has_table);

}  // namespace netlift::pipeline
