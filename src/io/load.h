#pragma once

#include <filesystem>
#include <memory>
#include <variant>
#include <vector>

#include "io/pictures/picture.h"
#include "io/tables/table.h"
#include "netlift/results.h"

namespace netlift::io {

/// One array, named arrays, a picture, or a table whose rows are still to be read.
using Content =
    std::variant<Tensor, std::vector<NamedTensor>, Picture, std::shared_ptr<TableReader>>;

/// Reads a .npy, .npz, JSON, PNG, JPEG, CSV or TSV file, told apart by content.
/// An error starts with the path.
Content load(const std::filesystem::path& path, const TableOptions& options = {});

}  // namespace netlift::io
