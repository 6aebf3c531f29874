#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>

namespace netlift::files {

/// Opens a file or a pipe for reading. Fails with the system's reason.
std::ifstream open_file(const std::filesystem::path& path);

/// Reads `source` to its end; `size` is only a hint. Fails if it is longer than `max_bytes`, which
/// defaults to the Budget's `file` limit.
std::string read_stream(std::streambuf& source, std::uint64_t size,
                        std::optional<std::uint64_t> max_bytes = {});

/// Reads a whole file or pipe. Fails if it is longer than `max_bytes`.
std::string read_file(const std::filesystem::path& path, std::uint64_t max_bytes);

/// Writes a file atomically: `write` fills a temporary file, which is then renamed to `path`.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(std::ostream&)>& write);

/// As above, for a library that opens the file itself: `write` gets the temporary path.
void replace_file_by_path(const std::filesystem::path& path,
                          const std::function<void(const std::filesystem::path&)>& write);

/// Fails as `replace_file` would if it could not write there. Call it before long work.
void require_replaceable(const std::filesystem::path& path);

}  // namespace netlift::files
