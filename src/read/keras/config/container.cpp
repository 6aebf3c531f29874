#include "read/keras/config/container.h"

#include "base/fail.h"
#include "base/files/zip_archive.h"
#include "read/keras/config/json.h"

namespace netlift::keras {
namespace {

constexpr const char* config_name = "config.json";
constexpr const char* metadata_name = "metadata.json";
constexpr const char* weights_name = "model.weights.h5";
constexpr std::uint64_t max_json_bytes = 256 << 20;

void check_json_size(std::uint64_t size) {
  require(size <= max_json_bytes, ErrorKind::limit, "the JSON has ", size,
          " bytes, and the limit is ", max_json_bytes);
}

std::string read_json(const files::Path& path) {
  check_json_size(path.size());
  return path.read();
}

std::string version_in(const std::string& metadata) {
  return JsonDocument(metadata).root()["keras_version"].string_or("");
}

std::string read_json(const files::ZipArchive& archive, const char* name) {
  check_json_size(archive.size_of(name));
  return archive.read(name).string();
}

// The optimizer's state is often twice the size of the weights, and inference does not need it. In
// a legacy file of only weights the root's groups are layers, which may have any name.
bool is_optimizer_state(const std::string& path, const hdf5::Attributes& of_parent) {
  return (path == "optimizer" || path == "optimizer_weights") && !of_parent.contains("layer_names");
}

Container open_archive(const files::Path& path) {
  const files::ZipArchive archive(path);
  archive.require_intact();
  Container container{.config = read_json(archive, config_name)};
  if (archive.has(metadata_name))
    container.keras_version = version_in(read_json(archive, metadata_name));
  require(!archive.has("model.weights.npz"), ErrorKind::unsupported,
          "the archive keeps its weights as model.weights.npz; save it with weights_format=\"h5\"");
  if (archive.has(weights_name))
    container.weights = hdf5::read(archive.read(weights_name), is_optimizer_state);
  return container;
}

Container open_folder(const files::Path& folder) {
  Container container{.config = read_json(folder / config_name)};
  if ((folder / metadata_name).is_file()) {
    container.keras_version = version_in(read_json(folder / metadata_name));
  }
  if ((folder / weights_name).is_file()) {
    container.weights = hdf5::read((folder / weights_name).content(), is_optimizer_state);
  }
  return container;
}

Container open_hdf5(const files::Path& path) {
  hdf5::Content content = hdf5::read(path.content(), is_optimizer_state);
  const auto attribute = [&](const std::string& name) {
    const std::string own = content.attribute("", name);
    return own.empty() ? content.attribute("model_weights", name) : own;
  };
  return {attribute("model_config"), attribute("keras_version"), "", attribute("backend"),
          std::move(content)};
}

}  // namespace

std::optional<std::string> legacy_weights_group(const hdf5::Content& content) {
  for (const char* name : {"model_weights", ""}) {
    const auto group = content.groups.find(name);
    if (group == content.groups.end()) continue;
    if (group->second.contains("layer_names") || group->second.contains("layer_names0"))
      return name;
  }
  return std::nullopt;
}

bool is_keras_json(const files::Path& path) {
  const std::string head = path.peek(1 << 16);
  const std::size_t start = head.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  return start != std::string::npos && head[start] == '{' &&
         head.find("\"class_name\"") != std::string::npos;
}

bool is_container(const files::Path& path) {
  if (path.is_folder()) {
    return (path / config_name).is_file() && is_keras_json(path / config_name);
  }
  if (!path.is_file()) return false;
  // A truncated zip has lost its directory. Checking the name in its first local header lets us
  // report it as a damaged Keras file, not as an unknown format.
  if (is_zip(path)) {
    constexpr std::size_t first_name = 30;
    return path.peek(64, first_name).starts_with(metadata_name) ||
           files::ZipArchive(path).has(config_name);
  }
  return hdf5::recognizes(path) || is_keras_json(path);
}

Container open_container(const files::Path& path) {
  require(path.is_file() || path.is_folder(), ErrorKind::io, "there is no such file");
  require(is_container(path), "this is not an HDF5 file, a .keras archive or Keras's JSON");
  if (path.is_folder()) return open_folder(path);
  if (is_zip(path)) return open_archive(path);
  if (hdf5::recognizes(path)) return open_hdf5(path);
  if (path.filename() == config_name) return open_folder(path.parent());
  return {.config = read_json(path)};
}

}  // namespace netlift::keras
