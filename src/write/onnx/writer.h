#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "netlift/options.h"
#include "write/common/program.h"

namespace netlift::write::onnx {

inline constexpr int oldest_opset = 11;
inline constexpr int newest_opset = 23;

/// Translates a simplified graph without states. Fails with a list of the nodes that the opset
/// cannot express.
TargetProgram translate(const Graph& graph, int opset, Precision precision);

struct FileOptions {
  int opset;
  /// Puts the weights in `<file>.data` even if the model would fit in one file.
  bool external_data = false;
  std::map<std::string, std::string> metadata;
};

/// Writes a program whose inputs and outputs have known ranks. Returns the files, the model's last.
std::vector<std::filesystem::path> save(TargetProgram program, const std::filesystem::path& file,
                                        const FileOptions& options);

/// The external data files of a model, relative to its folder. Empty if its weights are inside it,
/// or if it is no ONNX model.
std::set<std::string> data_files_of(const std::filesystem::path& file);

/// Rewrites a model that `save` wrote so that it looks for its weights under another name.
void set_data_file(const std::filesystem::path& file, const std::string& name);

}  // namespace netlift::write::onnx
