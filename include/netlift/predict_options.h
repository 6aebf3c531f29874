#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "netlift/export.h"
#include "netlift/picture.h"
#include "netlift/table.h"

namespace netlift {

/// Something that a program should show to its user, though it is no reason to refuse.
struct Note {
  enum class Kind : std::uint8_t {
    /// Something was assumed or left out, such as a table's columns of text.
    warning,
    /// What was done to a picture: "cat.jpg: 640x480 RGB, resized to 224x224 (bilinear), x / 255".
    preprocessing,
  };

  Kind kind;
  std::string text;
};

/// How data becomes a model's inputs, and how its outputs are presented. Each member does what the
/// option of `netlift run` of the same name does. An option for pictures or for tables is refused
/// if the data has none, since it would have no effect.
struct NETLIFT_API PredictOptions {
  // Pictures. What is not given is taken from the model's metadata. If neither that nor the graph
  // shows how pixels were scaled in training, a picture is refused, with a suggestion.

  /// A preset: "none", "unit", "tf", "caffe", "torch", or a model of `keras.applications` such as
  /// "resnet50". It stands for `mean`, `scale` and `bgr`, and cannot be given with them.
  std::string preprocess;
  /// Pixels of 0 to 255 become (pixel - mean) * scale. Each has one number, or one per channel.
  std::vector<double> mean;
  std::vector<double> scale;
  /// The model takes blue first. `mean` and `scale` are in that order too.
  bool bgr = false;
  /// Bilinear by default.
  std::optional<Resampling> resize;
  /// By default alpha is dropped, but a picture that this would erase is refused.
  std::optional<Background> background;

  // Tables. What is not given is inferred from the first rows, or refused if they leave a doubt.

  /// The columns to feed, in order. By default they are those that the model was trained on, those
  /// named like its inputs, or all but ids and text.
  std::vector<ColumnSelection> columns;
  /// The columns to carry through to Prediction::ids, written as in ColumnSelection::columns.
  std::vector<std::string> id_columns;
  /// Whether a file's first row names the columns.
  std::optional<bool> header;
  std::optional<char> separator;
  /// '.' or ','.
  std::optional<char> decimal;
  /// The encoding of CSV and JSON files, as iconv names it. It is never guessed.
  std::string encoding;

  // Results.

  /// The classes' names, or a file that has them, one to a line or as JSON. By default they are
  /// those stored with the model.
  std::variant<std::filesystem::path, std::vector<std::string>> labels;
  /// The encoding of that file, if it is not UTF-8.
  std::string labels_encoding;
  /// Takes every output that could be scores as classes, and puts so many in a CSV file.
  std::optional<int> top;
  /// For an output that is saved as pictures. By default it is inferred from the first one.
  std::optional<PixelRange> range;
  /// In a CSV file, puts no ' before text that a spreadsheet would take for a formula.
  bool exact_text = false;

  // Both are called on the calling thread, and may throw to stop the work.

  /// Receives each note at once, even if the work fails later.
  std::function<void(const Note&)> on_note;
  /// Receives the share of a table or a folder that is done, from 0 to 1, after each batch.
  std::function<void(double)> on_progress;

  /// Sets the member of this name from text, as the command takes it: `set("scale", "1/255")`,
  /// `set("decimal", "comma")`, `set("bgr", "yes")`. "columns" and "id_columns" gain an entry at
  /// each call. Throws if there is no such option, or if the text does not suit it.
  void set(std::string_view name, std::string_view value);
};

}  // namespace netlift
