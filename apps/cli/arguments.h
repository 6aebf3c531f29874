#pragma once

#include <filesystem>
#include <string>

#include "cli/commands.h"
#include "pipeline/predict/sources.h"

// The meaning of the words that follow the command's flags.
namespace netlift::cli {

/// From `[NAME=]FILE`.
Source parse_source(const std::string& word);

/// Each applies one use of a flag: `[NAME=]SIZES`, `LAYER=EXPRESSION`, `NAME=AMOUNT` and
/// `KEY=TEXT`.
void add_shape(LoadOptions& options, const std::string& word);
void add_replacement(LoadOptions& options, const std::string& word);
void add_feedback(Request& request, const std::string& word);
void set_limit(LoadOptions& options, const std::string& word);
void add_metadata(ConvertOptions& options, const std::string& word);

/// True if the options ask for anything other than the model as its file describes it.
bool changes_model(const LoadOptions& options);

pipeline::PathsRead paths_read_by(const Request& request);

/// Fails if writing `target` would replace a file that the request reads, or `also_read`.
void require_not_read(const std::string& target, const Request& request,
                      const std::filesystem::path& also_read = {});

/// Fails if `target` exists and is not ONNX, by either its name or its content.
void require_free_for_onnx(const std::string& target);

}  // namespace netlift::cli
