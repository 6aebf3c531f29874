#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "io/pictures/picture.h"
#include "io/tables/table_reader.h"
#include "netlift/model.h"
#include "netlift/predict_options.h"
#include "netlift/results.h"
#include "netlift/source.h"

// Opens the user's data, and finds out which tensor each part of it is for.
namespace netlift::pipeline {

/// One of many pictures, which is decoded only when its turn comes.
struct PictureFile {
  /// Its path within the folder that was named, or else the name by which it was given.
  std::string id;
  Source::Data file;
};

/// The pictures in a folder, or several that were given one by one.
struct PictureSet {
  std::vector<PictureFile> files;
  bool is_folder = false;
};

/// A Source whose kind is known. Arrays and single pictures have been read; tables and sets of
/// pictures are read later, in batches. A new kind of data, such as sound, is added to `content`.
struct OpenSource {
  using Archive = std::vector<NamedTensor>;
  using Table = std::shared_ptr<io::TableReader>;

  /// The tensor that it is for. Empty if its position among the sources decides that.
  std::string input;
  /// What messages call it, which is usually its path.
  std::string name;
  std::variant<Tensor, Archive, io::Picture, Table, PictureSet> content;
  /// All of the content as one tensor, once that has been made. A table can be read only once.
  Tensor tensor;

  template <class Kind>
  bool holds() const {
    return std::holds_alternative<Kind>(content);
  }
  bool has_pictures() const { return holds<io::Picture>() || holds<PictureSet>(); }
};

/// Opens the sources, which must outlive the result. It needs no model, so that the shapes of the
/// data can be known before a model is loaded.
std::vector<OpenSource> open_sources(std::span<const Source> sources, const PredictOptions& options,
                                     const Limits& limits);

/// Two or more pictures that name no input, as one set. Nothing if the sources are anything else.
std::optional<OpenSource> as_picture_set(std::span<const Source> sources);

/// Makes each source stand for one tensor of the model. An archive gives a source for each array.
void split_sources(std::vector<OpenSource>& sources, const Model& model);

/// Gives each source that has no name the name of the next of `tensors` that no source is for.
/// For messages, `noun` says what the tensors are, and `how_to_name` shows a source with a name.
void name_by_position(std::vector<OpenSource>& sources, const std::vector<TensorInfo>& tensors,
                      std::string_view noun, std::string_view how_to_name);

/// The path of a source, or the name that was given to data in memory.
std::string source_name(const Source::Data& data);

/// Reads a file that is known to be a picture.
io::Picture load_picture(const Source::Data& file);

/// The files and folders among the sources.
std::vector<std::filesystem::path> paths_of(std::span<const Source> sources);

/// What a run reads, so that a slip in the name of its output cannot destroy the model or the data.
struct PathsRead {
  /// The model's files, a file of labels and the like.
  std::vector<std::filesystem::path> files;
  /// The sources of data. The pictures in a folder among these are read too.
  std::vector<std::filesystem::path> data;

  /// Fails if writing `target` would replace one of them.
  void require_not_replaced_by(const std::filesystem::path& target) const;
};

}  // namespace netlift::pipeline
