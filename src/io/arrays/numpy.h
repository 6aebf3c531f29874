#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "netlift/results.h"
#include "netlift/tensor.h"

namespace netlift::io {

/// True if the content starts as NumPy's .npy format does.
bool is_npy(std::string_view content);

/// The array in a .npy file of any version, byte order and axis order. complex128 is rounded to
/// complex64. Fails on anything but numbers; a pickle is never opened.
Tensor parse_npy(std::string_view content);

/// A .npy file is `header` followed by the bytes of `elements`.
struct NpyParts {
  std::string header;
  Tensor elements;
};

/// NumPy has no bfloat16, so that is widened to float32.
NpyParts npy_parts(const Tensor& tensor);

/// True if the content starts as a zip archive does.
bool is_npz(std::string_view content);

/// The arrays of NumPy's .npz archive, compressed or not, in its order.
std::vector<NamedTensor> parse_npz(std::string_view content);

/// Writes a .npz archive, which takes the place of `path` only once it is complete.
void write_npz(const std::filesystem::path& path, std::span<const NamedTensor> arrays);

}  // namespace netlift::io
