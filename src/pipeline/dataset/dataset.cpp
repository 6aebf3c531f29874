#include "pipeline/dataset/dataset.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <limits>
#include <map>
#include <set>

#include "base/error_context.h"
#include "base/option.h"
#include "base/text/strings.h"
#include "base/text/suggestion.h"
#include "io/arrays/stack.h"
#include "io/common/words.h"
#include "io/load.h"
#include "io/pictures/folder.h"
#include "io/save.h"
#include "io/tables/numbers.h"
#include "pipeline/common/columns.h"
#include "pipeline/predict/options.h"
#include "tensor/element_text.h"

namespace netlift::pipeline {
namespace {

// True for a folder such as "train", whose subfolders are the real classes. A class may have
// subfolders too, so only the name can tell the two apart.
bool is_data_split(const std::string& name, const std::set<std::string>& folders) {
  constexpr std::array parts{"train", "training", "test", "testing", "val", "valid", "validation"};
  return std::ranges::count(parts, lower_case(name)) > 0 && !folders.contains("");
}

// The subfolders of a class that hold pictures. "" stands for pictures in the class's own folder.
std::set<std::string> inner_folders(const io::PictureFolder& listing) {
  std::set<std::string> folders;
  for (const std::string& path : listing.pictures) {
    folders.insert(path.find('/') == path.npos ? "" : path.substr(0, path.find('/')));
  }
  return folders;
}

bool is_named_as_picture(const std::string& file) {
  constexpr std::array kinds{".avif", ".bmp", ".gif", ".heic", ".jpeg", ".jpg",
                             ".pgm",  ".png", ".ppm", ".tif",  ".tiff", ".webp"};
  return std::ranges::count(kinds, io::extension_of(file)) > 0;
}

std::vector<std::string> visible_names_in(const std::filesystem::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::string name = entry.path().filename().string();
    if (!name.starts_with('.')) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

// Lists the pictures under `root`. Each of its subfolders is a class.
Dataset list_picture_dataset(const std::string& root, const Warn& warn) {
  Dataset dataset;
  std::vector<std::string> classes;
  std::vector<std::string> left_out;
  std::set<std::set<std::string>> layouts;
  for (const std::string& name : with_context(root, [&] { return visible_names_in(root); })) {
    const std::filesystem::path folder = std::filesystem::path(root) / name;
    const io::PictureFolder listing =
        std::filesystem::is_directory(folder) ? io::list_pictures(folder) : io::PictureFolder();
    if (listing.pictures.empty()) {
      require(std::ranges::none_of(listing.others, is_named_as_picture), folder.string(),
              ": none of its pictures is a PNG or JPEG, so the model would lack this class");
      left_out.push_back(name);
      continue;
    }
    require(!is_data_split(name, *layouts.insert(inner_folders(listing)).first), folder.string(),
            " holds classes and is none itself; name a folder that holds one for each class");
    for (const std::string& file : listing.others) left_out.push_back(text(name, "/", file));
    for (const std::string& file : listing.pictures) {
      dataset.pictures.push_back((folder / file).string());
    }
    classes.resize(dataset.pictures.size(), name);
  }
  require(!classes.empty(), root, ": it needs a folder of PNG or JPEG pictures for each class");
  if (!left_out.empty()) {
    warn(text(root, ": left out, as no PNG or JPEG in a class's folder: ", quoted_list(left_out)));
  }
  if (const auto& inner = *layouts.begin(); layouts.size() == 1 && inner.size() > 1) {
    warn(text(root, ": every class holds the same folders, such as \"", *inner.rbegin(),
              "\"; if those are the classes, name a folder that holds them"));
  }
  dataset.targets = with_context(root, [&] { return class_targets(classes, warn); });
  return dataset;
}

using Words = std::vector<std::string>;

// The columns' names, or none unless each is unique and so can be used to find its column again.
Words unique_names(const io::TableReader& table, const ColumnIndices& columns) {
  std::map<std::string_view, int> uses;
  for (const std::string& name : table.names()) ++uses[name];
  const Words names = names_at(table, columns);
  const auto is_own = [&](const std::string& name) { return !name.empty() && uses[name] == 1; };
  return table.has_header() && std::ranges::all_of(names, is_own) ? names : Words();
}

TrainedColumns trained_columns_of(const io::TableReader& table, const ColumnIndices& columns) {
  TrainedColumns trained{unique_names(table, columns), {}, text(table.names().size())};
  for (const std::size_t column : columns) trained.numbers.push_back(text(column + 1));
  return trained;
}

ColumnIndices target_columns(const io::TableReader& table, const Words& lists, const Warn& warn) {
  if (!lists.empty()) return columns_in(table, lists);
  require(!is_id_name(table.names().back()), table.name(), ": the last column, \"",
          table.names().back(), "\", looks like an id; say what to predict with ",
          option("targets"));
  warn(text(table.name(), ": the target is the last column, \"", table.names().back(), "\" (see ",
            option("targets"), ")"));
  return {table.names().size() - 1};
}

ColumnIndices input_columns(const io::TableReader& table, const ColumnIndices& targets,
                            const PredictOptions& reading, const TrainedColumns& known) {
  const auto is_among = [](const ColumnIndices& columns, std::size_t column) {
    return std::ranges::count(columns, column) > 0;
  };
  Words lists;
  // There is only one input, so text before an equals sign is part of a column's name.
  for (const auto& [name, list] : reading.columns)
    lists.push_back(name.empty() ? list : text(name, '=', list));
  ColumnIndices inputs = columns_in(table, lists);
  const ColumnIndices ids = columns_in(table, reading.id_columns);
  if (inputs.empty()) inputs = trained_columns(table, known, ids);
  for (const std::size_t column : inputs) {
    require(!is_among(targets, column), table.name(), ": \"", table.names()[column],
            "\" cannot be both an input and the target");
    require(!is_among(ids, column), table.name(), ": \"", table.names()[column],
            "\" cannot be both an input and an ", option("id_columns"));
  }
  if (!inputs.empty()) return inputs;
  ColumnIndices left_out;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (is_among(targets, column) || is_among(ids, column)) continue;
    const bool is_input = table.is_numeric(column) && !is_id_name(table.names()[column]);
    (is_input ? inputs : left_out).push_back(column);
  }
  require(!inputs.empty(), table.name(),
          ": besides the target and ids, no column holds numbers; see ", option("separator"),
          " and ", option("columns"));
  if (!left_out.empty()) {
    send_note(reading,
              text(table.name(), ": ", quoted_list(names_at(table, left_out)),
                   " taken as text or ids, not learnt from (see ", option("columns"), ")"));
  }
  return inputs;
}

double float_in(const io::TableReader& table, std::size_t column) {
  const double value = table.number(column);
  if (std::abs(value) > std::numeric_limits<float>::max()) {
    table.refuse(column, text(value, " is too large for float32"));
  }
  return value;
}

// Reads a target from a mostly numeric column, in which other text may be a typo or a class.
double target_in(const io::TableReader& table, std::size_t column, bool may_be_class) try {
  return float_in(table, column);
} catch (const Error& error) {
  if (!may_be_class) throw;
  fail(error, "; if it is a class, say ", option("loss", "cross-entropy"));
}

bool is_finite_number(const std::string& cell) {
  return std::isfinite(io::parse_cell(cell, '.').value_or(io::parse_cell(cell, ',').value_or(NAN)));
}

// "NA" may be North America, and "?" a character to recognise, but only if the user says so.
std::string class_in(const io::TableReader& table, std::size_t column, bool are_classes_asked) {
  std::string cell = table.cell(column);
  if (cell.empty()) table.refuse(column, "the target is missing");
  // A dash usually marks a missing value, but as a class it is the common opposite of "+".
  if (!are_classes_asked && cell != "-" && (io::is_missing(cell) || lower_case(cell) == "nan")) {
    table.refuse(column,
                 text("\"", cell, "\" looks like a missing target; delete such rows, or say ",
                      option("loss", "cross-entropy"), " if it is a class"));
  }
  return cell;
}

Dataset from_table(io::TableReader& table, const DatasetOptions& options,
                   const PredictOptions& reading, const BaseInput& base) {
  const Warn warn = warnings_to(reading);
  const ColumnIndices targets = target_columns(table, options.targets, warn);
  const ColumnIndices inputs = input_columns(table, targets, reading, base.columns);
  const bool may_be_classes = targets.size() == 1 && options.loss != Loss::squared_error;
  bool has_words = may_be_classes && !table.is_numeric(targets[0]);
  Tensor row(base.dtype, {1, std::ssize(inputs)});
  io::Stack features;
  std::vector<double> numbers;
  Words words;
  std::int64_t rows = 0;
  for (; table.next(); ++rows) {
    read_cells(table, inputs, row);
    features.add(row);
    if (may_be_classes) words.push_back(class_in(table, targets[0], options.loss.has_value()));
    // Where the user asks for classes, a word among numbers is one too.
    has_words |= may_be_classes && options.loss && !is_finite_number(words.back());
    if (has_words) continue;
    for (const std::size_t column : targets) {
      numbers.push_back(target_in(table, column, may_be_classes));
    }
  }
  return {.inputs = features.take(),
          .columns = trained_columns_of(table, inputs),
          .targets = with_context(table.name(), [&] {
            if (has_words) return class_targets(words, warn);
            return numeric_targets(Tensor::copy_of<double>({rows, std::ssize(targets)}, numbers),
                                   options.loss, unique_names(table, targets), words, warn);
          })};
}

Dataset from_pair(const Tensor& inputs, const Tensor& targets, std::optional<Loss> loss,
                  const Warn& warn) {
  require(inputs.rank() > 0 && inputs.size() > 0 && targets.rank() > 0 && targets.rank() <= 2 &&
              targets.size() > 0 && inputs.shape()[0] == targets.shape()[0],
          "the inputs are ", inputs.shape(), " and the targets ", targets.shape(),
          ", but each example needs one target or one row of them");
  require(targets.dtype() != DType::complex64, "the targets are complex");
  const std::int64_t count = inputs.shape()[0];
  const Tensor table = targets.cast(DType::float64).reshaped({count, targets.size() / count});
  // Long integer codes may differ only in digits that float64 cannot hold, so keep their text too.
  Words spellings;
  for (std::int64_t index = 0;
       is_integer(targets.dtype()) && table.shape()[1] == 1 && index < count; ++index) {
    spellings.push_back(element_text(targets, index));
  }
  return {.inputs = inputs.rank() == 1 ? inputs.reshaped({count, 1}) : inputs,
          .targets = numeric_targets(table, loss, {}, spellings, warn)};
}

// The target is a second file, or the number from 1 of one of the array's columns.
Dataset from_array(const Tensor& array, const DatasetOptions& options, const Warn& warn) {
  const std::string target = options.targets.empty() ? "" : options.targets[0];
  const std::optional<std::int64_t> given_number = io::parse_number<std::int64_t>(target);
  if (!target.empty() && !given_number) {
    const io::Content content = io::load(target);
    require(std::holds_alternative<Tensor>(content), target, " is not one array, as a .npy is");
    return from_pair(array, std::get<Tensor>(content), options.loss, warn);
  }
  require(array.rank() == 2 && array.shape()[1] > 1 && array.dtype() != DType::complex64,
          "the array is ", array.dtype(), " ", array.shape(),
          ", which is no table with a column of targets; give them as ",
          option("targets", "FILE.npy"));
  const std::int64_t rows = array.shape()[0];
  const std::int64_t columns = array.shape()[1];
  const std::int64_t number = given_number.value_or(columns);
  require(number >= 1 && number <= columns, "there is no column ", target,
          "; they count from 1 to ", columns);
  // NumPy's users count from 0, so always say which column was taken.
  warn(text(options.data, ": the target is column ", number, " of ", columns,
            ", counted from 1 (see ", option("targets"), ")"));
  Tensor inputs(array.dtype(), {rows, columns - 1});
  Tensor targets(array.dtype(), {rows});
  const std::size_t cell_bytes = size_of(array.dtype());
  std::byte* next_input = inputs.bytes().data();
  std::byte* next_target = targets.bytes().data();
  for (std::int64_t index = 0; index < array.size(); ++index) {
    std::byte*& next = index % columns == number - 1 ? next_target : next_input;
    next = std::copy_n(&array.bytes()[index * cell_bytes], cell_bytes, next);
  }
  return from_pair(inputs, targets, options.loss, warn);
}

Dataset from_archive(const std::vector<NamedTensor>& arrays, const DatasetOptions& options,
                     const Warn& warn) {
  if (arrays.size() == 1) return from_array(arrays[0].tensor, options, warn);
  Words names;
  for (const NamedTensor& array : arrays) names.push_back(array.name);
  require(arrays.size() == 2 && !options.targets.empty(), "it holds ", quoted_list(names),
          "; it must hold two arrays, of which ", option("targets"), " names one");
  const std::string& target = options.targets[0];
  const bool is_first = target == names[0];
  require(is_first || target == names[1], "there is no array named \"", target, "\"",
          suggestion(target, names));
  return from_pair(arrays[is_first ? 1 : 0].tensor, arrays[is_first ? 0 : 1].tensor, options.loss,
                   warn);
}

}  // namespace

Dataset read_dataset(const DatasetOptions& options, const PredictOptions& reading,
                     const BaseInput& base) {
  const Warn warn = warnings_to(reading);
  if (std::filesystem::is_directory(options.data)) {
    require_options_apply(reading, true, false);
    require(options.targets.empty() && options.loss != Loss::squared_error,
            "a picture's class is its folder, so ", option("targets"),
            " and squared error do not apply");
    return list_picture_dataset(options.data, warn);
  }
  const io::Content content = io::load(options.data, table_options_in(reading));
  const auto* table = std::get_if<std::shared_ptr<io::TableReader>>(&content);
  require_options_apply(reading, std::holds_alternative<io::Picture>(content), table != nullptr);
  if (table != nullptr) return from_table(**table, options, reading, base);
  return with_context(options.data, [&] {
    require(options.targets.size() <= 1, "arrays take one ", option("targets"));
    if (const auto* array = std::get_if<Tensor>(&content)) return from_array(*array, options, warn);
    const auto* arrays = std::get_if<std::vector<NamedTensor>>(&content);
    require(arrays != nullptr, "it is one picture; name a folder with a folder for each class");
    return from_archive(*arrays, options, warn);
  });
}

}  // namespace netlift::pipeline
