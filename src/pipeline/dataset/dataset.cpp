#include "cli/lessons.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>

#include "base/error_context.h"
#include "base/text/strings.h"
#include "base/text/suggestion.h"
#include "cli/arguments.h"
#include "cli/columns.h"
#include "cli/id_names.h"
#include "cli/terminal.h"
#include "io/arrays/stack.h"
#include "io/arrays/text_arrays.h"
#include "io/load.h"
#include "io/pictures/folder.h"
#include "io/save.h"
#include "io/tables/numbers.h"
#include "tensor/element_text.h"

namespace netlift::cli {
namespace {

using Words = std::vector<std::string>;

// Nothing unless each column can be found again by its name.
Words own_names(const io::TableReader& table, const Columns& columns) {
  std::map<std::string_view, int> uses;
  for (const std::string& name : table.names()) ++uses[name];
  const Words names = names_at(table, columns);
  const auto is_own = [&](const std::string& name) { return !name.empty() && uses[name] == 1; };
  return table.has_header() && std::ranges::all_of(names, is_own) ? names : Words();
}

TrainedColumns to_remember(const io::TableReader& table, const Columns& columns) {
  TrainedColumns trained{own_names(table, columns), {}, text(table.names().size())};
  for (const std::size_t column : columns) trained.numbers.push_back(text(column + 1));
  return trained;
}

Columns target_columns(const io::TableReader& table, const Words& lists) {
  if (!lists.empty()) return columns_in(table, lists);
  require(!is_id_name(table.names().back()), table.name(), ": the last column, \"",
          table.names().back(), "\", looks like an id; say what to predict with --target");
  print_note(text(table.name(), ": the target is the last column, \"", table.names().back(),
                  "\" (see --target)"));
  return {table.names().size() - 1};
}

Columns input_columns(const io::TableReader& table, const Columns& targets,
                      const TableRequest& request, const TrainedColumns& known) {
  const auto is_among = [](const Columns& columns, std::size_t column) {
    return std::ranges::count(columns, column) > 0;
  };
  Columns inputs = columns_in(table, request.columns);
  const Columns ids = columns_in(table, request.ids);
  if (inputs.empty()) inputs = trained_columns(table, known, ids);
  for (const std::size_t column : inputs) {
    require(!is_among(targets, column), table.name(), ": \"", table.names()[column],
            "\" cannot be both an input and the target");
    require(!is_among(ids, column), table.name(), ": \"", table.names()[column],
            "\" cannot be both an input and an --id-column");
  }
  if (!inputs.empty()) return inputs;
  Columns left_out;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (is_among(targets, column) || is_among(ids, column)) continue;
    const bool is_input = table.is_numeric(column) && !is_id_name(table.names()[column]);
    (is_input ? inputs : left_out).push_back(column);
  }
  require(!inputs.empty(), table.name(),
          ": besides the target and ids, no column holds numbers; see --separator and --columns");
  if (!left_out.empty()) {
    print_note(text(table.name(), ": ", quoted_list(names_at(table, left_out)),
                    " taken as text or ids, not learnt from (see --columns)"));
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

// Most cells of the column are numbers, so any other may be a mistake or may be a class.
double target_in(const io::TableReader& table, std::size_t column, bool may_be_class) try {
  return float_in(table, column);
} catch (const Error& error) {
  if (!may_be_class) throw;
  fail(error.what(), "; if it is a class, say --loss cross-entropy");
}

bool is_finite_number(const std::string& cell) {
  return std::isfinite(io::parse_cell(cell, '.').value_or(io::parse_cell(cell, ',').value_or(NAN)));
}

// "NA" may be North America, and "?" a character to recognise, but only if the user says so.
std::string class_in(const io::TableReader& table, std::size_t column, bool are_classes_asked) {
  const std::string& cell = table.cell(column);
  if (cell.empty()) table.refuse(column, "the target is missing");
  // A dash is a common class, beside "+".
  if (!are_classes_asked && cell != "-" && (io::is_missing(cell) || lower_case(cell) == "nan")) {
    table.refuse(column, text("\"", cell,
                              "\" looks like a missing target; delete such rows, or say "
                              "--loss cross-entropy if it is a class"));
  }
  return cell;
}

Lessons lessons_in(io::TableReader& table, const FitRequest& asked, const TableRequest& request,
                   const BaseInput& base) {
  const Columns targets = target_columns(table, asked.targets);
  const Columns inputs = input_columns(table, targets, request, base.columns);
  const bool may_be_classes = targets.size() == 1 && asked.loss != Loss::squared_error;
  bool has_words = may_be_classes && !table.is_numeric(targets[0]);
  Tensor row(base.dtype, {1, std::ssize(inputs)});
  io::Stack features;
  std::vector<double> numbers;
  Words words;
  std::int64_t rows = 0;
  for (; table.next(); ++rows) {
    read_cells(table, inputs, row);
    features.add(row);
    if (may_be_classes) words.push_back(class_in(table, targets[0], asked.loss.has_value()));
    // Where the user asks for classes, a word among numbers is one too.
    has_words |= may_be_classes && asked.loss && !is_finite_number(words.back());
    if (has_words) continue;
    for (const std::size_t column : targets) {
      numbers.push_back(target_in(table, column, may_be_classes));
    }
  }
  return {.inputs = features.take(),
          .columns = to_remember(table, inputs),
          .answers = with_context(table.name(), [&] {
            if (has_words) return classes_named(words);
            return answers_in(Tensor::copy_of<double>({rows, std::ssize(targets)}, numbers),
                              asked.loss, own_names(table, targets), words);
          })};
}

Lessons lessons_in(const Tensor& inputs, const Tensor& targets, std::optional<Loss> loss) {
  require(inputs.rank() > 0 && inputs.size() > 0 && targets.rank() > 0 && targets.rank() <= 2 &&
              targets.size() > 0 && inputs.shape()[0] == targets.shape()[0],
          "the inputs are ", inputs.shape(), " and the targets ", targets.shape(),
          ", but each example needs one target or one row of them");
  require(targets.dtype() != DType::complex64, "the targets are complex");
  const std::int64_t count = inputs.shape()[0];
  const Tensor table = targets.cast(DType::float64).reshaped({count, targets.size() / count});
  // Long codes differ in digits that float64 does not have.
  Words spellings;
  for (std::int64_t index = 0;
       is_integer(targets.dtype()) && table.shape()[1] == 1 && index < count; ++index) {
    spellings.push_back(element_text(targets, index));
  }
  return {.inputs = inputs.rank() == 1 ? inputs.reshaped({count, 1}) : inputs,
          .answers = answers_in(table, loss, {}, spellings)};
}

// The target is another file, or a column's number from 1.
Lessons lessons_in(const Tensor& array, const FitRequest& asked) {
  const std::string target = asked.targets.empty() ? "" : asked.targets[0];
  std::int64_t number = 0;
  const auto parsed = std::from_chars(target.data(), target.data() + target.size(), number);
  if (parsed.ptr != target.data() + target.size()) {
    const io::Content content = io::load(target);
    require(std::holds_alternative<Tensor>(content), target, " is not one array, as a .npy is");
    return lessons_in(array, std::get<Tensor>(content), asked.loss);
  }
  require(array.rank() == 2 && array.shape()[1] > 1 && array.dtype() != DType::complex64,
          "the array is ", array.dtype(), " ", array.shape(),
          ", which is no table with a column of targets; give them as --target FILE.npy");
  const std::int64_t rows = array.shape()[0];
  const std::int64_t columns = array.shape()[1];
  if (target.empty()) number = columns;
  require(number >= 1 && number <= columns, "there is no column ", target,
          "; they count from 1 to ", columns);
  // NumPy's users count from 0.
  print_note(text(asked.data, ": the target is column ", number, " of ", columns,
                  ", counted from 1 (see --target)"));
  Tensor inputs(array.dtype(), {rows, columns - 1});
  Tensor targets(array.dtype(), {rows});
  const std::size_t cell_bytes = size_of(array.dtype());
  std::byte* next_input = inputs.bytes().data();
  std::byte* next_target = targets.bytes().data();
  for (std::int64_t index = 0; index < array.size(); ++index) {
    std::byte*& next = index % columns == number - 1 ? next_target : next_input;
    next = std::copy_n(&array.bytes()[index * cell_bytes], cell_bytes, next);
  }
  return lessons_in(inputs, targets, asked.loss);
}

Lessons lessons_in(const std::vector<NamedTensor>& arrays, const FitRequest& asked) {
  if (arrays.size() == 1) return lessons_in(arrays[0].tensor, asked);
  Words names;
  for (const NamedTensor& array : arrays) names.push_back(array.name);
  require(arrays.size() == 2 && !asked.targets.empty(), "it holds ", quoted_list(names),
          "; it must hold two arrays, of which --target names one");
  const std::string& target = asked.targets[0];
  const bool is_first = target == names[0];
  require(is_first || target == names[1], "there is no array named \"", target, "\"",
          suggestion(target, names));
  return lessons_in(arrays[is_first ? 1 : 0].tensor, arrays[is_first ? 0 : 1].tensor, asked.loss);
}

// A class may have folders of its own, so only the name tells a data set's parts from classes.
bool is_part_of_data_set(const std::string& name, const std::set<std::string>& folders) {
  constexpr std::array parts{"train", "training", "test", "testing", "val", "valid", "validation"};
  return std::ranges::count(parts, lower_case(name)) > 0 && !folders.contains("");
}

// The folders within a class that hold its pictures; "" stands for the class's own.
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

Words visible_names_in(const std::filesystem::path& folder) {
  Words names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::string name = entry.path().filename().string();
    if (!name.starts_with('.')) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

Lessons lessons_in_folder(const FitRequest& asked) {
  require(asked.targets.empty() && asked.loss != Loss::squared_error,
          "a picture's class is its folder, so --target and squared error do not apply");
  Lessons lessons;
  Words classes;
  Words left_out;
  std::set<std::set<std::string>> layouts;
  for (const std::string& name :
       with_context(asked.data, [&] { return visible_names_in(asked.data); })) {
    const std::filesystem::path folder = std::filesystem::path(asked.data) / name;
    const io::PictureFolder listing =
        std::filesystem::is_directory(folder) ? io::list_pictures(folder) : io::PictureFolder();
    if (listing.pictures.empty()) {
      require(std::ranges::none_of(listing.others, is_named_as_picture), folder.string(),
              ": none of its pictures is a PNG or JPEG, so the model would lack this class");
      left_out.push_back(name);
      continue;
    }
    require(!is_part_of_data_set(name, *layouts.insert(inner_folders(listing)).first),
            folder.string(),
            " holds classes and is none itself; name a folder that holds one for each class");
    for (const std::string& file : listing.others) left_out.push_back(text(name, "/", file));
    for (const std::string& file : listing.pictures) {
      lessons.pictures.push_back((folder / file).string());
    }
    classes.resize(lessons.pictures.size(), name);
  }
  require(!classes.empty(), asked.data,
          ": it needs a folder of PNG or JPEG pictures for each class");
  if (!left_out.empty()) {
    print_note(text(asked.data,
                    ": left out, as no PNG or JPEG in a class's folder: ", quoted_list(left_out)));
  }
  if (const auto& inner = *layouts.begin(); layouts.size() == 1 && inner.size() > 1) {
    print_note(text(asked.data, ": every class holds the same folders, such as \"", *inner.rbegin(),
                    "\"; if those are the classes, name a folder that holds them"));
  }
  lessons.answers = with_context(asked.data, [&] { return classes_named(classes); });
  return lessons;
}

}  // namespace

Lessons read_lessons(const FitRequest& asked, const Request& request, const BaseInput& base) {
  if (std::filesystem::is_directory(asked.data)) {
    require_options_apply(request, true, false);
    return lessons_in_folder(asked);
  }
  const io::Content content = io::load(asked.data, table_options_of(request.table));
  const auto* reader = std::get_if<Given::Table>(&content);
  require_options_apply(request, std::holds_alternative<io::Picture>(content), reader != nullptr);
  if (reader != nullptr) return lessons_in(**reader, asked, request.table, base);
  return with_context(asked.data, [&] {
    require(asked.targets.size() <= 1, "arrays take one --target");
    if (const auto* array = std::get_if<Tensor>(&content)) return lessons_in(*array, asked);
    const auto* arrays = std::get_if<std::vector<NamedTensor>>(&content);
    require(arrays != nullptr, "it is one picture; name a folder with a folder for each class");
    return lessons_in(*arrays, asked);
  });
}

}  // namespace netlift::cli
