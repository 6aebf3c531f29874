#include "cli/arguments.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "base/budget.h"
#include "base/fail.h"
#include "base/text/strings.h"
#include "base/text/suggestion.h"
#include "io/load.h"
#include "io/save.h"
#include "read/onnx/reader.h"

namespace netlift::cli {
namespace {

namespace fs = std::filesystem;

// A path can hold an equals sign too.
Assignment split_name_from_file(const std::string& word) {
  std::error_code ignored;
  return fs::exists(word, ignored) ? Assignment{"", word} : split_name(word);
}

// People paste lists from Python, with their brackets.
std::vector<std::string_view> split_list(std::string_view list) {
  return split_at_commas(trimmed(list, " []()"));
}

template <class Number>
bool parse(std::string_view word, Number& number) {
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return error == std::errc() && end == word.data() + word.size();
}

std::vector<std::int64_t> parse_shape(const std::string& list) {
  std::vector<std::int64_t> sizes;
  for (const std::string_view item : split_list(list)) {
    std::int64_t size = free_size;
    require(item == "?" || item == "None" || (parse(item, size) && size >= free_size),
            "--shape takes sizes such as 1,224,224,3, with ? for a free one, not \"", list, "\"");
    sizes.push_back(size);
  }
  return sizes;
}

std::vector<double> parse_fractions(std::string_view option, const std::string& list) {
  std::vector<double> numbers;
  for (const std::string_view item : split_list(list)) {
    const std::size_t slash = item.find('/');
    double above = 0;
    double below = 1;
    const bool is_read = parse(item.substr(0, slash), above) &&
                         (slash == item.npos || parse(item.substr(slash + 1), below));
    require(is_read && std::isfinite(above / below), option,
            " takes numbers such as 127.5 or 1/255, not \"", item, "\"");
    numbers.push_back(above / below);
  }
  require(!numbers.empty(), option, " takes at least one number");
  return numbers;
}

// As 1000000, 1e6, 512M or 16GiB. The letters are powers of 1,024.
std::int64_t parse_amount(std::string_view word) {
  const std::size_t digits = std::min(word.find_first_not_of("0123456789.e"), word.size());
  std::string unit(trimmed(word.substr(digits)));
  for (char& letter : unit)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  double number = 0;
  bool is_read = parse(word.substr(0, digits), number);
  if (!unit.empty()) {
    const std::size_t power = std::string_view("KMGT").find(unit[0]);
    const std::string rest = unit.substr(1);
    is_read = is_read && power != unit.npos && (rest.empty() || rest == "B" || rest == "IB");
    if (is_read) number = std::ldexp(number, 10 * static_cast<int>(power + 1));
  }
  require(is_read, "--limit takes an amount such as 2000000, 2e6 or 16G, not \"", word, "\"");
  return static_cast<std::int64_t>(std::min(number, 0x1p62));
}

// NumPy's name for an array that was saved without one.
bool is_anonymous(std::string_view name) {
  unsigned index = 0;
  return name.starts_with("arr_") && parse(name.substr(4), index);
}

Tensor pick(const std::vector<NamedTensor>& arrays, const Assignment& wanted) {
  if (arrays.size() == 1) return arrays[0].tensor;
  std::vector<std::string> names;
  for (const auto& [name, tensor] : arrays) {
    if (name == wanted.name) return tensor;
    names.push_back(name);
  }
  fail(wanted.value, ": there is no array named \"", wanted.name, "\"",
       suggestion(wanted.name, names));
}

}  // namespace

Assignment split_name(const std::string& word) {
  const std::size_t sign = word.find('=');
  if (sign == std::string::npos) return {"", word};
  return {word.substr(0, sign), word.substr(sign + 1)};
}

std::vector<std::string_view> split_at_commas(std::string_view list) {
  std::vector<std::string_view> items;
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find(','));
    items.push_back(trimmed(item));
    list.remove_prefix(std::min(item.size() + 1, list.size()));
  }
  return items;
}

io::TableOptions table_options_of(const TableRequest& request) {
  io::TableOptions options{.encoding = request.encoding};
  if (!request.header.empty()) options.has_header = request.header == "yes";
  if (!request.decimal.empty()) options.decimal_mark = request.decimal == "comma" ? ',' : '.';
  const std::string& word = request.separator;
  const std::string letter = word == "tab" || word == "\\t" ? "\t" : word == "space" ? " " : word;
  require(letter.size() <= 1 && letter.find_first_of("\"\r\n") == letter.npos,
          "--separator takes one character, or tab or space, not \"", word, "\"");
  options.separator = letter[0];
  return options;
}

std::optional<io::PixelRange> pixel_range_of(const std::string& list) {
  if (list.empty()) return std::nullopt;
  const std::vector<double> ends = parse_fractions("--range", list);
  require(ends.size() == 2 && ends[0] != ends[1], "--range takes black and white, such as 0,1");
  return io::PixelRange{ends[0], ends[1]};
}

LoadOptions load_options_of(const Request& request) {
  LoadOptions options{.weights = request.weights,
                      .signature = request.signature,
                      .outputs = request.outputs,
                      .keras_version = request.keras_version,
                      .keras_backend = request.keras_backend};
  for (const std::string& word : request.shapes) {
    const auto [name, list] = split_name(word);
    require(options.shapes.emplace(name, parse_shape(list)).second, "--shape ", word,
            " repeats an input; give one NAME=SIZES for each");
  }
  for (const std::string& word : request.replacements) {
    const auto [name, expression] = split_name(word);
    require(!name.empty(), "--replace takes LAYER=EXPRESSION, not \"", word, "\"");
    require(options.replacements.emplace(name, expression).second, "--replace names \"", name,
            "\" twice");
  }
  for (const std::string& word : request.limits) {
    const auto [name, amount] = split_name(word);
    require(!name.empty(), "--limit takes NAME=VALUE, such as memory=16G, not \"", word, "\"");
    options.limits.set(name, parse_amount(amount));
  }
  if (request.precision == "fp32") options.precision = Precision::fp32;
  if (request.precision == "fp16") options.precision = Precision::fp16;
  return options;
}

io::Preprocessing preprocessing_of(const PictureRequest& request) {
  if (!request.preset.empty()) return io::preset_named(request.preset);
  io::Preprocessing preprocessing{.is_bgr = request.is_bgr};
  if (!request.mean.empty()) preprocessing.mean = parse_fractions("--mean", request.mean);
  if (!request.scale.empty()) preprocessing.scale = parse_fractions("--scale", request.scale);
  return preprocessing;
}

io::Resampling resampling_of(const PictureRequest& request) {
  if (request.resampling.empty()) return io::Resampling::bilinear;
  const auto& names = io::resampling_names;
  const auto* found = std::ranges::find(names, request.resampling);
  require(found != names.end(), "there is no --resize filter named \"", request.resampling, "\"",
          suggestion(request.resampling, std::vector<std::string>(names.begin(), names.end())));
  return static_cast<io::Resampling>(found - names.begin());
}

io::Background background_of(const PictureRequest& request) {
  if (request.background == "white") return io::Background::white;
  if (request.background == "black") return io::Background::black;
  return request.background == "none" ? io::Background::none : io::Background::unsaid;
}

void require_options_apply(const Request& request, bool has_pictures, bool has_table) {
  require(has_pictures || !request.pictures.says_anything(),
          "--preprocess, --mean, --scale, --bgr, --resize and --background apply to pictures, and "
          "no input is one");
  require(has_table || !request.table.speaks_of_a_table(),
          "--columns, --id-column, --header, --separator and --decimal apply to tables, and no "
          "input is one");
}

const TensorInfo* find_tensor(const Model& model, const std::string& name) {
  for (const auto* tensors : {&model.inputs(), &model.outputs(), &model.tensors()}) {
    const auto found = std::ranges::find(*tensors, name, &TensorInfo::name);
    if (found != tensors->end()) return &*found;
  }
  return nullptr;
}

std::vector<Given> read_given(const std::vector<std::string>& words, const Model& model,
                              const Request& request) {
  const Budget budget(load_options_of(request).limits);
  std::vector<Given> given;
  for (const std::string& word : words) {
    const Assignment named = split_name_from_file(word);
    const auto& [name, file] = named;
    require(!file.empty(), "\"", word, "\" names no file");
    if (std::error_code ignored; fs::is_directory(file, ignored)) {
      given.push_back({name, file, Given::Folder{}});
      continue;
    }
    const io::Content content = io::load(file, table_options_of(request.table));
    if (const auto* tensor = std::get_if<Tensor>(&content)) {
      given.push_back({name, file, *tensor});
    } else if (const auto* picture = std::get_if<io::Picture>(&content)) {
      given.push_back({name, file, *picture});
    } else if (const auto* table = std::get_if<Given::Table>(&content)) {
      given.push_back({name, file, *table});
    } else if (const auto& arrays = std::get<std::vector<NamedTensor>>(content); !name.empty()) {
      given.push_back({name, file, pick(arrays, named)});
    } else {
      for (const NamedTensor& array : arrays) {
        const bool is_named = find_tensor(model, array.name) != nullptr ||
                              (arrays.size() > 1 && !is_anonymous(array.name));
        given.push_back({is_named ? array.name : "", file, array.tensor});
      }
    }
  }
  // TensorFlow's users write a node's first output either way.
  for (Given& one : given) {
    if (model.format() == "tensorflow" && one.name.ends_with(":0"))
      one.name.resize(one.name.size() - 2);
  }
  return given;
}

void name_the_rest(std::vector<Given>& given, const std::vector<TensorInfo>& tensors,
                   std::string_view noun, std::string_view option) {
  std::vector<std::string> left;
  for (const TensorInfo& tensor : tensors) {
    if (std::ranges::count(given, tensor.name, &Given::name) == 0) left.push_back(tensor.name);
  }
  const auto unnamed = std::ranges::count(given, "", &Given::name);
  if (unnamed == 0) return;
  require(!left.empty(), "there are more ", option, " files than the model has ", noun, "s");
  require(unnamed == std::ssize(left), option, " gave ", unnamed, " with no name for the ", noun,
          left.size() == 1 ? " " : "s ", quoted_list(left), "; give one for each, or say ", option,
          " NAME=FILE");
  auto next = left.begin();
  for (Given& one : given) {
    if (one.name.empty()) one.name = *next++;
  }
}

void require_not_read(const std::string& target, const Request& request,
                      const std::string& also_read) {
  std::vector<std::string> sources{
      request.database.place.empty() ? request.model : request.database.place, request.weights,
      also_read};
  for (const std::string& word : request.inputs) {
    const std::string& file = sources.emplace_back(split_name_from_file(word).value);
    if (io::extension_of(target) != ".png" || !fs::is_directory(file)) continue;
    const fs::path way = fs::relative(target, file);
    require(!fs::exists(target) || way.empty() || *way.begin() == "..", target,
            ": this command reads the folder's pictures, so it will not write over them");
  }
  for (const std::string& source : sources) {
    std::error_code ignored;
    require(!fs::equivalent(target, source, ignored), target,
            ": this command reads the file, so it will not write over it");
  }
}

void require_free_for_onnx(const std::string& target) {
  require(io::extension_of(target) == ".onnx" || !fs::is_regular_file(target) ||
              fs::is_empty(target) || onnx::recognizes(target),
          target, " exists, and the model would replace it; give -o a name that ends in .onnx");
}

}  // namespace netlift::cli
