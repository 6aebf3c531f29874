#include "pipeline/predict/sources.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/budget.h"
#include "base/fail.h"
#include "base/text/suggestion.h"
#include "io/common/words.h"
#include "io/load.h"
#include "io/pictures/folder.h"
#include "io/save.h"
#include "io/tables/memory_table_reader.h"
#include "pipeline/common/shapes.h"
#include "pipeline/common/wording.h"
#include "pipeline/predict/options.h"

namespace netlift::pipeline {
namespace {

namespace fs = std::filesystem;

std::string_view chars_of(const MemoryFile& file) {
  return {reinterpret_cast<const char*>(file.bytes.data()), file.bytes.size()};
}

io::Content load_content(const Source::Data& data, const io::TableOptions& options = {}) {
  if (const auto* path = std::get_if<fs::path>(&data)) {
    require(!path->empty(), "the path of the data is empty");
    return io::load(*path, options);
  }
  if (const auto* file = std::get_if<MemoryFile>(&data)) {
    return io::load_bytes(file->name, chars_of(*file), options);
  }
  if (const auto* table = std::get_if<Table>(&data)) {
    return std::make_shared<io::MemoryTableReader>(*table, options.decimal_mark);
  }
  require(bool(std::get<Tensor>(data)), "a source holds no tensor");
  return std::get<Tensor>(data);
}

bool is_unnamed_picture(const Source& source) {
  if (!source.input.empty()) return false;
  if (const auto* path = std::get_if<fs::path>(&source.data)) return io::is_picture_file(*path);
  const auto* file = std::get_if<MemoryFile>(&source.data);
  return file != nullptr && io::is_picture(chars_of(*file));
}

PictureSet pictures_in(const fs::path& folder, const PredictOptions& options) {
  const io::PictureFolder listing = io::list_pictures(folder);
  require(!listing.pictures.empty(), folder.string(), ": the folder holds no PNG or JPEG");
  if (!listing.others.empty()) {
    send_note(options, text(folder.string(),
                            ": left out, as neither PNG nor JPEG: ", quoted_list(listing.others)));
  }
  PictureSet pictures{.is_folder = true};
  for (const std::string& name : listing.pictures) pictures.files.push_back({name, folder / name});
  return pictures;
}

// The array of an archive that a source with a name means: the one of that name, or the only one.
Tensor array_for(const OpenSource& source, const OpenSource::Archive& arrays) {
  if (arrays.size() == 1) return arrays[0].tensor;
  std::vector<std::string> names;
  for (const auto& [name, tensor] : arrays) {
    if (name == source.input) return tensor;
    names.push_back(name);
  }
  fail(source.name, ": there is no array named \"", source.input, "\"",
       suggestion(source.input, names));
}

OpenSource open_source(const Source& source, const PredictOptions& options) {
  OpenSource open{source.input, source_name(source.data)};
  const auto* path = std::get_if<fs::path>(&source.data);
  if (std::error_code ignored; path != nullptr && fs::is_directory(*path, ignored)) {
    open.content = pictures_in(*path, options);
    return open;
  }
  std::visit([&](const auto& content) { open.content = content; },
             load_content(source.data, table_options_in(options)));
  if (open.holds<OpenSource::Archive>() && !open.input.empty()) {
    open.content = array_for(open, std::get<OpenSource::Archive>(open.content));
  }
  return open;
}

// NumPy calls the arrays that were saved without a name "arr_0", "arr_1" and so on.
bool is_anonymous(std::string_view name) {
  return name.starts_with("arr_") && io::parse_number<unsigned>(name.substr(4));
}

}  // namespace

std::string source_name(const Source::Data& data) {
  if (const auto* path = std::get_if<fs::path>(&data)) return path->string();
  if (const auto* file = std::get_if<MemoryFile>(&data)) return file->name;
  if (const auto* table = std::get_if<Table>(&data)) return table->name;
  return "tensor";
}

io::Picture load_picture(const Source::Data& file) {
  const io::Content content = load_content(file);
  require(std::holds_alternative<io::Picture>(content), source_name(file),
          " is no longer a picture");
  return std::get<io::Picture>(content);
}

std::vector<fs::path> paths_of(std::span<const Source> sources) {
  std::vector<fs::path> paths;
  for (const Source& source : sources) {
    if (const auto* path = std::get_if<fs::path>(&source.data)) paths.push_back(*path);
  }
  return paths;
}

std::optional<OpenSource> as_picture_set(std::span<const Source> sources) {
  if (sources.size() < 2 || !std::ranges::all_of(sources, is_unnamed_picture)) return std::nullopt;
  PictureSet pictures;
  for (const Source& one : sources) pictures.files.push_back({source_name(one.data), one.data});
  return OpenSource{"", source_name(sources[0].data), std::move(pictures)};
}

std::vector<OpenSource> open_sources(std::span<const Source> sources, const PredictOptions& options,
                                     const Limits& limits) {
  const Budget budget(limits);
  std::vector<OpenSource> open;
  for (const Source& source : sources) open.push_back(open_source(source, options));
  return open;
}

void split_sources(std::vector<OpenSource>& sources, const Model& model) {
  for (OpenSource& source : std::exchange(sources, {})) {
    if (const auto* arrays = std::get_if<OpenSource::Archive>(&source.content)) {
      for (const auto& [name, tensor] : *arrays) {
        // A lone array's name is arbitrary unless the model knows it. Among several, an unknown
        // name is kept, so that a misspelt one is refused rather than fed by position.
        const bool is_named =
            find_tensor(model, name) != nullptr || (arrays->size() > 1 && !is_anonymous(name));
        sources.push_back({is_named ? name : "", source.name, tensor});
      }
    } else {
      sources.push_back(std::move(source));
    }
  }
  if (model.format() != "tensorflow") return;
  // TensorFlow's users write a node's first output both as "x" and as "x:0".
  for (OpenSource& source : sources) {
    if (source.input.ends_with(":0")) source.input.resize(source.input.size() - 2);
  }
}

void name_by_position(std::vector<OpenSource>& sources, const std::vector<TensorInfo>& tensors,
                      std::string_view noun, std::string_view how_to_name) {
  std::map<std::string, std::int64_t> source_counts;
  for (const OpenSource& source : sources) ++source_counts[source.input];
  std::vector<std::string> left;
  for (const TensorInfo& tensor : tensors) {
    if (!source_counts.contains(tensor.name)) left.push_back(tensor.name);
  }
  if (const auto unnamed = source_counts[""]; unnamed > 0 && unnamed != std::ssize(left)) {
    require(!left.empty(), "there are more sources of data than the model has ", noun, "s");
    fail("you gave ", counted(unnamed, "source"), " of data with no name for the ", noun,
         left.size() == 1 ? " " : "s ", quoted_list(left),
         "; give one for each, or name them, as in ", how_to_name);
  }
  auto next = left.begin();
  for (OpenSource& source : sources) {
    if (source.input.empty()) source.input = *next++;
  }
}

void PathsRead::require_not_replaced_by(const std::filesystem::path& target) const {
  std::error_code ignored;
  if (!fs::exists(target, ignored)) return;
  for (const fs::path& folder : data) {
    if (io::extension_of(target) != ".png" || !fs::is_directory(folder, ignored)) continue;
    const fs::path way = fs::relative(target, folder);
    require(way.empty() || *way.begin() == "..", target.string(),
            ": netlift reads the folder's pictures, so it will not write over them");
  }
  for (const auto* paths : {&files, &data}) {
    for (const fs::path& path : *paths) {
      require(!fs::equivalent(target, path, ignored), target.string(),
              ": netlift reads the file, so it will not write over it");
    }
  }
}

}  // namespace netlift::pipeline
