#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "io/pictures/picture.h"
#include "io/tables/table_reader.h"
#include "netlift/results.h"

namespace netlift::io {

/// One array, named arrays, a picture, or a table whose rows are still to be read.
using Content =
    std::variant<Tensor, std::vector<NamedTensor>, Picture, std::shared_ptr<TableReader>>;

/// Reads a .npy, .npz, JSON, PNG, JPEG, CSV or TSV file, told apart by content.
/// An error starts with the path.
Content load(const std::filesystem::path& path, const TableOptions& options = {});

/// The same for a file in memory. A table keeps reading from `bytes`, so they must outlive it.
Content load_bytes(const std::string& name, std::string_view bytes,
                   const TableOptions& options = {});

/// The names of a model's classes, from a file with one to a line or from JSON.
/// The file is UTF-8 unless `encoding` names another. An error starts with the path.
std::vector<std::string> load_labels(const std::filesystem::path& path,
                                     const std::string& encoding = {});

}  // namespace netlift::io
