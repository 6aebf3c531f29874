#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>

namespace netlift::files {

/// A file or a pipe, opened to be read. Fails with the cause.
std::ifstream open_file(const std::filesystem::path& path);

/// All that `source` gives, which is likely to be `size` bytes. Fails past `most_bytes`, or else
/// past the Budget's limit of a file.
std::string read_stream(std::streambuf& source, std::uint64_t size,
                        std::optional<std::uint64_t> most_bytes = {});

/// The whole of a file or a pipe. Fails if it is longer than `most_bytes`.
std::string read_file(const std::filesystem::path& path, std::uint64_t most_bytes);

/// Has `write` fill a temporary file, which takes the place of `path` only once it is complete.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(std::ostream&)>& write);

/// The same for a library that opens the file itself: `write` is given the path to create.
void replace_with_draft(const std::filesystem::path& path,
                        const std::function<void(const std::filesystem::path&)>& write);

/// Fails as `replace_file` would if it could not write there. Call it before long work.
void require_replaceable(const std::filesystem::path& path);

}  // namespace netlift::files
