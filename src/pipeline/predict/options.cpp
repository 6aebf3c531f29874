#include "pipeline/predict/options.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>

#include "base/fail.h"
#include "base/option.h"
#include "base/text/strings.h"
#include "base/text/suggestion.h"
#include "io/common/words.h"
#include "io/pictures/input.h"

namespace netlift {
namespace {

// The text that was given for one option, and the ways to read it.
struct OptionText {
  std::string_view name;
  std::string_view word;

  // The position of the word among `choices`, in any letter case.
  std::size_t choice(std::span<const std::string_view> choices) const {
    const std::string lower = lower_case(word);
    const auto found = std::ranges::find(choices, lower);
    if (found != choices.end()) return found - choices.begin();
    fail(option(name), " cannot be \"", word, "\"",
         suggestion(lower, std::vector<std::string>(choices.begin(), choices.end())));
  }

  bool yes_or_no() const {
    const std::string lower = lower_case(word);
    if (lower == "true" || lower == "false") return lower == "true";
    return choice(std::to_array<std::string_view>({"yes", "no"})) == 0;
  }

  std::vector<double> fractions() const {
    std::vector<double> numbers;
    for (const std::string_view item : io::split_numbers(word)) {
      const std::size_t slash = item.find('/');
      const std::string_view divisor = slash == item.npos ? "1" : item.substr(slash + 1);
      numbers.push_back(io::parse_number<double>(item.substr(0, slash)).value_or(NAN) /
                        io::parse_number<double>(divisor).value_or(NAN));
      require(std::isfinite(numbers.back()), option(name),
              " takes numbers such as 127.5 or 1/255, not \"", item, "\"");
    }
    require(!numbers.empty(), option(name), " takes at least one number");
    return numbers;
  }

  int count() const {
    const int number = io::parse_number<int>(word).value_or(0);
    require(number >= 1, option(name), " takes a whole number from 1 up, not \"", word, "\"");
    return number;
  }

  char separator() const {
    if (word == "tab" || word == "\\t") return '\t';
    if (word == "space") return ' ';
    require(word.size() == 1 && word.find_first_of("\"\r\n") == word.npos, option(name),
            " takes one character, or tab or space, not \"", word, "\"");
    return word[0];
  }

  PixelRange range() const {
    const std::vector<double> ends = fractions();
    require(ends.size() == 2 && ends[0] != ends[1], option(name),
            " takes black and white, such as 0,1");
    return {ends[0], ends[1]};
  }

  // From "[INPUT=]COLUMNS".
  ColumnSelection columns() const {
    const std::size_t sign = word.find('=');
    if (sign == word.npos) return std::string(word);
    return {std::string(word.substr(0, sign)), std::string(word.substr(sign + 1))};
  }
};

using OptionSetter = void (*)(PredictOptions&, OptionText);

const std::map<std::string, OptionSetter, std::less<>>& option_setters() {
  using Options = PredictOptions;
  static constexpr auto marks = std::to_array<std::string_view>({"point", "comma"});
  static const std::map<std::string, OptionSetter, std::less<>> setters{
      {"preprocess", [](Options& to, OptionText from) { to.preprocess = from.word; }},
      {"mean", [](Options& to, OptionText from) { to.mean = from.fractions(); }},
      {"scale", [](Options& to, OptionText from) { to.scale = from.fractions(); }},
      {"bgr", [](Options& to, OptionText from) { to.bgr = from.yes_or_no(); }},
      {"resize",
       [](Options& to, OptionText from) {
         to.resize = static_cast<Resampling>(from.choice(io::resampling_names));
       }},
      {"background",
       [](Options& to, OptionText from) {
         to.background = static_cast<Background>(from.choice(io::background_names));
       }},
      {"columns", [](Options& to, OptionText from) { to.columns.push_back(from.columns()); }},
      {"id_columns", [](Options& to, OptionText from) { to.id_columns.emplace_back(from.word); }},
      {"header", [](Options& to, OptionText from) { to.header = from.yes_or_no(); }},
      {"separator", [](Options& to, OptionText from) { to.separator = from.separator(); }},
      {"decimal", [](Options& to, OptionText from) { to.decimal = ".,"[from.choice(marks)]; }},
      {"encoding", [](Options& to, OptionText from) { to.encoding = from.word; }},
      {"labels", [](Options& to, OptionText from) { to.labels.emplace<0>(from.word); }},
      {"labels_encoding", [](Options& to, OptionText from) { to.labels_encoding = from.word; }},
      {"top", [](Options& to, OptionText from) { to.top = from.count(); }},
      {"range", [](Options& to, OptionText from) { to.range = from.range(); }},
      {"exact_text", [](Options& to, OptionText from) { to.exact_text = from.yes_or_no(); }},
  };
  return setters;
}

bool gives_own_normalization(const PredictOptions& options) {
  return !options.mean.empty() || !options.scale.empty() || options.bgr;
}

// A program can set the members to values that `set` would have refused.
void require_valid_values(const PredictOptions& options) {
  const auto is_finite = [](double number) { return std::isfinite(number); };
  if (!std::ranges::all_of(options.mean, is_finite) ||
      !std::ranges::all_of(options.scale, is_finite)) {
    fail(option("mean"), " and ", option("scale"), " take finite numbers");
  }
  if (options.top.value_or(1) < 1) fail(option("top"), " must be at least 1");
  if (const char mark = options.decimal.value_or('.'); mark != '.' && mark != ',') {
    fail(option("decimal"), " must be a point or a comma");
  }
  if (options.range && !std::isnormal(options.range->white - options.range->black)) {
    fail(option("range"), " takes two different finite numbers");
  }
}

}  // namespace

void PredictOptions::set(std::string_view name, std::string_view value) {
  const auto found = option_setters().find(name);
  if (found == option_setters().end()) {
    std::vector<std::string> known;
    for (const auto& [known_name, setter] : option_setters()) known.push_back(known_name);
    fail("there is no option named \"", name, "\"", suggestion(name, known));
  }
  if (!value.empty()) found->second(*this, {name, value});
}

namespace pipeline {

std::optional<io::Normalization> normalization_in(const PredictOptions& options) {
  if (!options.preprocess.empty()) return io::preset_named(options.preprocess);
  if (!gives_own_normalization(options)) return std::nullopt;
  io::Normalization normalization{.is_bgr = options.bgr};
  if (!options.mean.empty()) normalization.mean = options.mean;
  if (!options.scale.empty()) normalization.scale = options.scale;
  return normalization;
}

io::TableOptions table_options_in(const PredictOptions& options) {
  return {options.header, options.separator.value_or(0), options.decimal.value_or(0),
          options.encoding};
}

bool gives_labels(const PredictOptions& options) {
  return std::visit([](const auto& labels) { return !labels.empty(); }, options.labels);
}

void require_options_apply(const PredictOptions& options, bool has_pictures, bool has_table) {
  require_valid_values(options);
  const bool has_preset = !options.preprocess.empty();
  if (has_preset && gives_own_normalization(options)) {
    fail(option("preprocess"), " cannot be given with ", option("mean"), ", ", option("scale"),
         " or ", option("bgr"));
  }
  if (!has_pictures &&
      (has_preset || gives_own_normalization(options) || options.resize || options.background)) {
    fail(option("preprocess"), ", ", option("mean"), ", ", option("scale"), ", ", option("bgr"),
         ", ", option("resize"), " and ", option("background"),
         " apply to pictures, and no input is one");
  }
  if (!has_table && (!options.columns.empty() || !options.id_columns.empty() ||
                     options.header.has_value() || options.separator || options.decimal)) {
    fail(option("columns"), ", ", option("id_columns"), ", ", option("header"), ", ",
         option("separator"), " and ", option("decimal"), " apply to tables, and no input is one");
  }
}

}  // namespace pipeline
}  // namespace netlift
