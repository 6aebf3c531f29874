#pragma once

#include <string_view>
#include <vector>

#include "base/files/path.h"

// A training folder is one into which a Saver has written checkpoints. Each checkpoint has an
// index, and may have a `.meta` file with the graph. A file named `checkpoint` says which was
// written last.
namespace netlift::tensorflow {

std::vector<files::Path> paths_in(const files::Path& folder, std::string_view extension);

/// True for the file named `checkpoint`.
bool is_checkpoint_list(const files::Path& file);

/// Where the index of the folder's latest checkpoint should be. It may be missing. The path is
/// empty if the folder has no checkpoint, or several and no list of them.
files::Path latest_index_in(const files::Path& folder);

/// The same, but fails unless there is such a checkpoint.
files::Path require_latest_index_in(const files::Path& folder);

/// The `.meta` file with the graph of a checkpoint; an empty path if that cannot be told.
/// A run often saves its graph only once, and then its later checkpoints share that file.
files::Path graph_of_checkpoint(const files::Path& index);

}  // namespace netlift::tensorflow
