#pragma once

#include <optional>
#include <string>
#include <utility>

#include "io/pictures/normalization.h"
#include "io/tables/table_reader.h"
#include "netlift/predict_options.h"
#include "pipeline/common/wording.h"

namespace netlift::pipeline {

/// The normalisation that `preprocess`, `mean`, `scale` and `bgr` ask for; nothing if none is set.
std::optional<io::Normalization> normalization_in(const PredictOptions& options);

io::TableOptions table_options_in(const PredictOptions& options);

/// True if the user gave labels, as a file or as a list.
bool gives_labels(const PredictOptions& options);

/// Fails if the options contradict each other, or if one is for a kind of data that was not given
/// and so would have no effect.
void require_options_apply(const PredictOptions& options, bool has_pictures, bool has_table);

/// Hands a note to PredictOptions::on_note, if that is set.
inline void send_note(const PredictOptions& options, std::string message,
                      Note::Kind kind = Note::Kind::warning) {
  if (options.on_note) options.on_note({kind, std::move(message)});
}

/// The same for code that does not know the options, which must outlive the result.
inline Warn warnings_to(const PredictOptions& options) {
  return [&options](const std::string& message) { send_note(options, message); };
}

}  // namespace netlift::pipeline
