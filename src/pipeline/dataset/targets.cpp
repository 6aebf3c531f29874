#include "pipeline/dataset/targets.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/fail.h"
#include "base/option.h"
#include "base/text/strings.h"
#include "base/text/suggestion.h"
#include "io/common/words.h"

namespace netlift::pipeline {
namespace {

// Orders labels with numbers first, by value, so that "10" follows "9".
std::pair<double, std::string_view> sort_key(std::string_view label) {
  const double number = io::parse_number<double>(label).value_or(HUGE_VAL);
  return {std::isfinite(number) ? number : HUGE_VAL, label};
}

void note_doubtful_classes(const std::vector<std::string>& labels, std::size_t examples,
                           const Warn& warn) {
  constexpr std::size_t few = 10;
  if (labels.size() > few && labels.size() > examples / 4) {
    warn(text("note: ", examples, " examples have ", labels.size(),
              " classes; if the targets are quantities, say ", option("loss", "squared-error")));
  }
  std::map<std::string, std::string> spellings;
  for (const std::string& label : labels) {
    const auto [other, is_new] = spellings.emplace(lower_case(label), label);
    if (is_new) continue;
    return warn(text("note: \"", other->second, "\" and \"", label,
                     "\" are different classes, as their spelling counts"));
  }
}

// A typo in one cell makes a class with a single example.
void note_singleton_classes(const Targets& targets, const Warn& warn) {
  constexpr std::int64_t min_usual_examples = 4;
  if (targets.values.size() < min_usual_examples * targets.outputs) return;
  std::vector<std::int64_t> counts(targets.outputs);
  for (const std::int64_t number : targets.values.values<std::int64_t>()) ++counts[number];
  std::vector<std::string> lone;
  for (std::size_t number = 0; number < counts.size(); ++number) {
    if (counts[number] == 1) lone.push_back(targets.labels[number]);
  }
  if (lone.empty()) return;
  warn(text("note: classes with only one example, perhaps misspelt: ", quoted_list(lone)));
}

bool is_whole_number(double value) {
  return std::abs(value) <= 0x1p53 && value == std::floor(value);
}

// The digits of a whole number as it was written, without any ".0"; empty for any other text.
std::string_view digits_of(std::string_view spelling) {
  const std::size_t sign = spelling.starts_with('-') ? 1 : 0;
  const std::string_view digits =
      spelling.substr(0, spelling.find_first_not_of("0123456789", sign));
  const std::string_view rest = spelling.substr(digits.size());
  const bool is_whole =
      rest.empty() || rest == ".0" || rest == ",0" || rest == ".00" || rest == ",00";
  return is_whole && digits.size() > sign ? digits : "";
}

// A leading zero marks a code, such as a postcode, since nobody writes a quantity with one.
bool has_leading_zero(std::string_view digits) {
  if (digits.starts_with('-')) digits.remove_prefix(1);
  return digits.size() > 1 && digits[0] == '0';
}

// The class name for each numeric target. "010" and "10" are two codes, as are "1.10" and "1.1".
// But "10.0" and "10" are one number, and "TRUE" and "True" one word.
std::vector<std::string> names_of_classes(std::span<const double> values,
                                          const std::vector<std::string>& spellings) {
  std::map<double, std::string> known;
  std::vector<std::string> names;
  for (const double value : values) {
    require(std::isfinite(value), "example ", names.size(), " has a target of ", value);
    const std::string spelling = spellings.empty() ? "" : spellings[names.size()];
    const std::string_view digits = digits_of(spelling);
    if (has_leading_zero(digits) || (!digits.empty() && std::abs(value) >= 0x1p53)) {
      names.emplace_back(digits);
      continue;
    }
    const bool is_plain_fraction =
        value != std::floor(value) && spelling.find_first_of("eE") == spelling.npos;
    if (is_plain_fraction && !spelling.empty()) {
      names.push_back(spelling);
      continue;
    }
    std::string& name = known[value];
    if (name.empty()) name = spelling;
    if (name.empty() || name.find_first_of(".,") != std::string::npos) {
      name = is_whole_number(value) ? text(std::llround(value)) : fmt::to_string(value);
    }
    names.push_back(name);
  }
  return names;
}

// Whole numbers are taken as classes if there are few different ones and each is repeated, or if
// they run from 0 or 1 with no gap. Prices, ages and counts are whole numbers too, but pass neither
// test.
void require_plausible_classes(const std::vector<std::string>& names) {
  std::map<std::pair<double, std::string_view>, std::size_t> counts;
  for (const std::string& name : names) ++counts[sort_key(name)];
  if (std::ranges::any_of(names, has_leading_zero)) return;
  const std::size_t classes = counts.size();
  const double first = counts.begin()->first.first;
  const double last = counts.rbegin()->first.first;
  const bool is_numbered = (first == 0 || first == 1) && last - first + 1 == classes;
  const std::size_t examples_each = names.size() / classes;
  const bool has_singleton =
      std::ranges::any_of(counts, [](const auto& entry) { return entry.second == 1; });
  const bool are_classes = classes <= 3 || (classes <= 10 && (is_numbered || examples_each >= 2)) ||
                           (classes <= 20 && examples_each >= 4) || (is_numbered && !has_singleton);
  require(are_classes, "the targets are ", classes, " different whole numbers, from ",
          counts.begin()->first.second, " to ", counts.rbegin()->first.second, "; say ",
          option("loss", "squared-error"), " if they are quantities, or ",
          option("loss", "cross-entropy"), " if they are classes");
}

}  // namespace

Targets class_targets(const std::vector<std::string>& names, const Warn& warn) {
  std::map<std::pair<double, std::string_view>, std::int64_t> numbers;
  for (const std::string& name : names) numbers[sort_key(name)];
  Targets targets{Tensor(DType::int64, {std::ssize(names)}), {}, 0, "softmax"};
  for (auto& [rank, number] : numbers) {
    number = targets.outputs++;
    targets.labels.emplace_back(rank.second);
  }
  require(targets.outputs > 1, "every example has the class \"", names[0],
          "\", so there is nothing to learn");
  std::ranges::transform(names, targets.values.values<std::int64_t>().begin(),
                         [&](const std::string& name) { return numbers[sort_key(name)]; });
  note_doubtful_classes(targets.labels, names.size(), warn);
  note_singleton_classes(targets, warn);
  return targets;
}

Targets numeric_targets(const Tensor& table, std::optional<Loss> loss,
                        std::vector<std::string> names, const std::vector<std::string>& spellings,
                        const Warn& warn) {
  const std::span<const double> values = table.values<double>();
  const std::int64_t columns = table.shape()[1];
  const auto is_class = [&](double x) {
    return columns == 1 ? is_whole_number(x) : x == 0 || x == 1;
  };
  const auto is_code = [](const std::string& spelling) { return !digits_of(spelling).empty(); };
  const bool may_be_classes = std::ranges::all_of(values, is_class) ||
                              (!spellings.empty() && std::ranges::all_of(spellings, is_code));
  if (loss == Loss::squared_error || (!loss && !may_be_classes)) {
    return {table, {}, columns, "linear"};
  }
  if (columns == 1) {
    const std::vector<std::string> classes = names_of_classes(values, spellings);
    if (!loss) require_plausible_classes(classes);
    return class_targets(classes, warn);
  }
  // There is a column for each class. They exclude one another if every row adds up to 1.
  bool is_exclusive = true;
  for (auto row = values.begin(); row != values.end(); row += columns) {
    is_exclusive &= std::abs(std::accumulate(row, row + columns, 0.0) - 1) < 1e-3;
  }
  return {table, std::move(names), columns, is_exclusive ? "softmax" : "sigmoid"};
}

}  // namespace netlift::pipeline
