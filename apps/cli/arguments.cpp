#include "cli/arguments.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text/strings.h"
#include "io/common/words.h"
#include "io/save.h"
#include "read/onnx/reader.h"

namespace netlift::cli {
namespace {

namespace fs = std::filesystem;

// A word of the form `[NAME=]VALUE`.
struct Assignment {
  std::string name;
  std::string value;
};

Assignment split_name(const std::string& word) {
  const std::size_t sign = word.find('=');
  if (sign == std::string::npos) return {"", word};
  return {word.substr(0, sign), word.substr(sign + 1)};
}

std::vector<std::int64_t> parse_shape(const std::string& list) {
  std::vector<std::int64_t> sizes;
  for (const std::string_view item : io::split_numbers(list)) {
    const auto size =
        item == "?" || item == "None" ? free_size : io::parse_number<std::int64_t>(item);
    require(size >= free_size,
            "--shape takes sizes such as 1,224,224,3, with ? for a free one, not \"", list, "\"");
    sizes.push_back(*size);
  }
  return sizes;
}

// Reads 1000000, 1e6, 512M or 16GiB. The letters are powers of 1,024.
std::int64_t parse_amount(std::string_view word) {
  const std::size_t digits = std::min(word.find_first_not_of("0123456789.e"), word.size());
  const std::optional<double> number = io::parse_number<double>(word.substr(0, digits));
  const std::string unit = lower_case(trimmed(word.substr(digits)));
  // This is 0 for no unit, and for an unknown one, since npos + 1 is 0.
  const std::size_t power = unit.empty() ? 0 : std::string_view("kmgt").find(unit[0]) + 1;
  const std::string rest = power > 0 ? unit.substr(1) : unit;
  require(number && (rest.empty() || (power > 0 && (rest == "b" || rest == "ib"))),
          "--limit takes an amount such as 2000000, 2e6 or 16G, not \"", word, "\"");
  return static_cast<std::int64_t>(
      std::min(std::ldexp(*number, 10 * static_cast<int>(power)), 0x1p62));
}

}  // namespace

Source parse_source(const std::string& word) {
  // A path can hold an equals sign too.
  std::error_code ignored;
  const auto [name, file] = fs::exists(word, ignored) ? Assignment{"", word} : split_name(word);
  require(!file.empty(), "\"", word, "\" names no file");
  return {name, fs::path(file)};
}

void add_shape(LoadOptions& options, const std::string& word) {
  const auto [name, list] = split_name(word);
  require(options.shapes.emplace(name, parse_shape(list)).second, "--shape ", word,
          " repeats an input; give one NAME=SIZES for each");
}

void add_replacement(LoadOptions& options, const std::string& word) {
  const auto [name, expression] = split_name(word);
  require(!name.empty(), "--replace takes LAYER=EXPRESSION, not \"", word, "\"");
  require(options.replacements.emplace(name, expression).second, "--replace names \"", name,
          "\" twice");
}

void add_feedback(Request& request, const std::string& word) {
  const auto [input, output] = split_name(word);
  require(!input.empty(), "--feedback takes INPUT=OUTPUT, not \"", word, "\"");
  require(request.feedback.emplace(input, output).second, "--feedback names \"", input, "\" twice");
}

void set_limit(LoadOptions& options, const std::string& word) {
  const auto [name, amount] = split_name(word);
  require(!name.empty(), "--limit takes NAME=VALUE, such as memory=16G, not \"", word, "\"");
  options.limits.set(name, parse_amount(amount));
}

void add_metadata(ConvertOptions& options, const std::string& word) {
  require(word.find('=') != word.npos, "--metadata takes KEY=TEXT, not \"", word, "\"");
  const auto [key, value] = split_name(word);
  require(options.metadata.emplace(key, value).second, "--metadata gives \"", key, "\" twice");
}

bool changes_model(const LoadOptions& options) {
  return !options.weights.empty() || !options.signature.empty() || !options.outputs.empty() ||
         !options.shapes.empty() || !options.replacements.empty() ||
         !options.keras_version.empty() || !options.keras_backend.empty();
}

pipeline::PathsRead paths_read_by(const Request& request) {
  const auto* labels = std::get_if<fs::path>(&request.predict.labels);
  return {{request.database.place.empty() ? request.model : request.database.place,
           request.load.weights, labels != nullptr ? *labels : fs::path()},
          pipeline::paths_of(request.inputs)};
}

void require_not_read(const std::string& target, const Request& request,
                      const fs::path& also_read) {
  pipeline::PathsRead paths = paths_read_by(request);
  paths.files.push_back(also_read);
  paths.require_not_replaced_by(target);
}

void require_free_for_onnx(const std::string& target) {
  require(io::extension_of(target) == ".onnx" || !fs::is_regular_file(target) ||
              fs::is_empty(target) || onnx::recognizes(target),
          target, " exists, and the model would replace it; give -o a name that ends in .onnx");
}

}  // namespace netlift::cli
