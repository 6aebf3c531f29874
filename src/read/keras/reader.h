#pragma once

#include "base/files/path.h"
#include "graph/network.h"

namespace netlift::keras {

/// True if the content looks like something that Keras wrote, even a part such as bare weights.
bool recognizes(const files::Path& path);

/// True for an architecture in JSON and an HDF5 file that has no architecture of its own.
bool are_halves(const files::Path& architecture, const files::Path& weights);

/// Reads a whole-model HDF5 file, a `.keras` archive or folder, or an architecture in JSON.
Network read(const files::Path& path, const LoadOptions& options);

/// The layer classes that `read` can compute, sorted. "Conv#D" stands for each number of
/// dimensions.
std::vector<std::string> supported_layers();

/// The functions on tensors that it can, sorted, in lower case and without underscores.
std::vector<std::string> supported_functions();

}  // namespace netlift::keras
