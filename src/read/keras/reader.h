#pragma once

#include "base/files/path.h"
#include "graph/network.h"

// The Keras reader. A model passes through its folders in this order:
//
//   config/       opens the file, works out which Keras saved it, and parses its tree of layers
//   translation/  walks that tree and builds the graph, calling on layers/ and functions/
//   layers/       translates each of Keras's layer classes
//   functions/    translates the calls of `keras.ops` and TensorFlow functions
//   weights/      binds the file's arrays to the weights that the layers declared

namespace netlift::keras {

/// True if the file or folder looks like something that Keras wrote, even if it is damaged or holds
/// only weights.
bool recognizes(const files::Path& path);

/// True if the two files make one model: an architecture in JSON, and an HDF5 file that holds only
/// weights.
bool is_architecture_and_weights(const files::Path& architecture, const files::Path& weights);

/// Reads a whole-model HDF5 file, a `.keras` archive or folder, or an architecture in JSON.
Network read(const files::Path& path, const LoadOptions& options);

/// The layer classes that `read` can compute, sorted. "Conv#D" stands for each number of
/// dimensions.
std::vector<std::string> supported_layers();

/// The functions on tensors that `read` can compute, sorted, under the names that FunctionTable
/// describes.
std::vector<std::string> supported_functions();

}  // namespace netlift::keras
