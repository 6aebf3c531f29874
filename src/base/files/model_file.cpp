#include "base/files/model_file.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "base/fail.h"
#include "base/text/strings.h"
#include "base/text/suggestion.h"

namespace netlift::files {
namespace {

namespace fs = std::filesystem;

bool is_web_page(std::string_view content) {
  const std::string start = lower_case(trimmed(content, " \t\r\n\xEF\xBB\xBF"));
  return start.starts_with('<') &&
         (start.starts_with("<!doctype html") || start.find("<html") != std::string::npos);
}

bool is_inside(const fs::path& file, const fs::path& folder) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

void require_readable(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error)
    fail(ErrorKind::io, "cannot open ", path.string(), ": ", error.message(), nearest_file(path));
  if (fs::is_directory(status)) return;
  require(fs::is_regular_file(status), ErrorKind::io, path.string(),
          " is neither a plain file nor a folder");
  if (!std::ifstream(path)) {
    fail(ErrorKind::io, "cannot open ", path.string(), ": ",
         std::generic_category().message(errno));
  }
}

// The model's own folder, and the folder of each target in its chain of symbolic links.
std::vector<fs::path> folders_along(const fs::path& model) {
  constexpr std::size_t max_links = 40;  // Linux follows no more.
  std::vector<fs::path> folders;
  for (fs::path step = fs::absolute(model); folders.size() <= max_links;) {
    folders.push_back(fs::weakly_canonical(step.parent_path()));
    if (std::error_code ignored; !fs::is_symlink(step, ignored)) break;
    step = folders.back() / fs::read_symlink(step);
  }
  return folders;
}

// True if `file`, with its links resolved, is in one of the model's folders. Links must be allowed
// because download caches store a model and its companions as links into one folder of blobs.
// Hugging Face's cache links some of those on to CACHE/blobs/XX/HASH, a store that all its models
// share. That store is recognised by its marker file.
bool is_stored_with(const fs::path& file, const fs::path& model) {
  const fs::path target = fs::canonical(file);
  const fs::path store = target.parent_path().parent_path();
  std::error_code ignored;
  const bool is_shared_blob = fs::is_regular_file(store / ".huggingface-shared-blobs", ignored);
  return std::ranges::any_of(folders_along(model), [&](const fs::path& folder) {
    return is_inside(target, folder) || (is_shared_blob && is_inside(folder, store.parent_path()));
  });
}

}  // namespace

std::string nearest_file(const fs::path& path) {
  if (std::error_code ignored; fs::exists(fs::symlink_status(path, ignored))) return {};
  std::vector<std::string> names;
  for (const Path& entry : Path(path).parent().entries())
    names.push_back(entry.filename().string());
  return nearest_name(path.filename().string(), names);
}

void require_content(const Path& path) {
  if (!path.is_in_memory()) require_readable(path.name());
  if (path.is_folder()) return;
  require(path.is_file(), ErrorKind::io, "none of the files is named ", path.string());
  const std::string start = path.peek(1024);
  require(!start.empty(), path.string(), " is empty");
  require(!start.starts_with("version https://git-lfs"), path.string(),
          " is only a Git LFS pointer; fetch the real file with `git lfs pull`");
  require(!is_web_page(start), path.string(),
          " is an HTML page, not a model; download the file again from its raw or direct link");
}

Path companion(const Path& model, const std::string& name) {
  const fs::path relative = fs::path(name).lexically_normal();
  require(!relative.has_root_path() && (relative.empty() || *relative.begin() != ".."), "\"", name,
          "\" lies outside the model's folder");
  Path file = model.parent() / relative;
  if (!file.is_file()) return {};
  require(file.is_in_memory() || is_stored_with(file.name(), model.name()), "\"", name,
          "\" is a link to a file outside the model's folder");
  return file;
}

}  // namespace netlift::files
