#include "tools/store/catalog/package.h"

#include <openssl/evp.h>

#include <array>

#include "base/files/path.h"
#include "model/loaded_model.h"

namespace netlift::store {
namespace {

namespace fs = std::filesystem;

// What a model's folder may hold that only its framework reads.
constexpr std::array framework_only_members{"assets",        "assets.extra",      "fingerprint.pb",
                                            "metadata.json", "keras_metadata.pb", "variables"};

std::string sha256(std::span<const std::byte> bytes) {
  std::array<unsigned char, 32> digest{};
  require(
      EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_sha256(), nullptr) == 1,
      ErrorKind::internal, "OpenSSL cannot compute SHA-256");
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  for (const unsigned byte : digest) hex += {digits[byte >> 4U], digits[byte & 15U]};
  return hex;
}

// Adds a file, or a folder's files. Links are refused, since one could lead out of the model's
// folder and copy an unrelated file into the database.
void add_unread(Package& package, const fs::path& path, const std::string& name) {
  const fs::file_status status = fs::symlink_status(path);
  if (package.files.contents.contains(name)) return;
  require(!fs::is_symlink(status), ErrorKind::unsupported, path.string(),
          " is a link, which the store cannot keep; copy the model with cp -RL");
  if (fs::is_directory(status)) {
    for (const fs::path& inner : fs::directory_iterator(path)) {
      add_unread(package, inner, text(name, '/', inner.filename().string()));
    }
  } else if (fs::is_regular_file(status)) {
    require_storable(package.bytes() + fs::file_size(path));
    package.add_file(name, files::Path(path).read());
  }
}

}  // namespace

void Package::add_file(const std::string& name, std::string content) {
  const auto owner = std::make_shared<const std::string>(std::move(content));
  files.contents[name] = {std::as_bytes(std::span(*owner)), owner};
}

Model Package::load(LoadOptions overrides) const {
  if (overrides.signature.empty()) overrides.signature = options.signature;
  if (overrides.keras_version.empty()) overrides.keras_version = options.keras_version;
  if (overrides.keras_backend.empty()) overrides.keras_backend = options.keras_backend;
  if (overrides.outputs.empty()) overrides.outputs = options.outputs;
  overrides.shapes.insert(options.shapes.begin(), options.shapes.end());
  overrides.replacements.insert(options.replacements.begin(), options.replacements.end());
  return Model::from_files(files, overrides);
}

std::int64_t Package::bytes() const {
  std::int64_t total = 0;
  for (const auto& [name, content] : files.contents) total += std::ssize(content.bytes);
  return total;
}

std::string Package::checksum() const {
  if (files.contents.size() == 1) return sha256(files.contents.begin()->second.bytes);
  std::string listing;
  for (const auto& [name, content] : files.contents) {
    listing += text(sha256(content.bytes), "  ", name, '\n');
  }
  return sha256(std::as_bytes(std::span(listing)));
}

LoadedPackage read_package(const fs::path& path, const LoadOptions& options) {
  const auto require_room_for = [&](const std::vector<fs::path>& paths) {
    std::uint64_t bytes = 0;
    for (const files::Path file : paths) bytes += file.is_file() ? file.size() : 0;
    with_context(path.string(), [&] { require_storable(bytes); });
  };
  require_room_for({path, options.weights});
  const Model model = Model::load(path, options);
  require_room_for(model.paths());
  Package package{model.read_files(), options};
  add_unread_files(package, model);
  return {std::move(package), model};
}

void add_unread_files(Package& package, const Model& model) {
  const DiskSource& source = ModelAccess::loaded(model).source;
  const fs::path& folder = source.model;
  // If the folder has been replaced since the load, these files belong to another version.
  if (!fs::is_directory(folder) || !is_still_on_disk(source)) return;
  for (const char* member : framework_only_members) {
    add_unread(package, folder / member, text(package.files.model, '/', member));
  }
}

void require_storable(std::uint64_t bytes) {
  require(bytes <= max_model_bytes, ErrorKind::limit, "the model has ", bytes,
          " bytes, and the limit in a database is ", max_model_bytes);
}

}  // namespace netlift::store
