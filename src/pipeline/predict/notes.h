#pragma once

#include <string>
#include <utility>

#include "netlift/predict_options.h"
#include "pipeline/common/wording.h"

namespace netlift::pipeline {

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
