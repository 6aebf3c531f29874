#include "tools/latency/paddleslim/slim_table.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text/strings.h"
#include "tools/latency/words.h"

namespace netlift::latency::paddleslim {
namespace {

constexpr std::string_view separators = " \t,;";

// A key in the form that indexes the entries, or an empty string if the text is no key.
// PaddleSlim's manual writes conv2d where its code writes conv, so both are accepted.
std::string plain_key(std::string_view key) {
  const std::string lower = lower_case(key);
  std::vector<std::string_view> fields = split(lower, separators);
  if (fields.size() > 1 && fields[0] == "activation") fields.erase(fields.begin());
  if (fields.size() < 5 || fields.back().find_first_not_of("-0123456789") != key.npos) return "";
  if (fields[0] == "conv2d") fields[0] = "conv";
  constexpr std::array others{"conv", "batch_norm", "eltwise", "pooling", "softmax", "tanh"};
  if (std::ranges::count(activations, fields[0]) + std::ranges::count(others, fields[0]) == 0)
    return "";
  std::string plain;
  for (const std::string_view field : fields) plain += text(field, " ");
  return plain;
}

// Converts a header as PaddleSlim's manual shows it, with commas and the device first, to the only
// form that PaddleSlim's code loads.
std::string loadable_header(std::string_view header) {
  const std::vector<std::string_view> fields = split(header, ",");
  if (header.find('\t') != header.npos || fields.size() != 3) return std::string(header);
  return text(fields[1], "\t", fields[0], "\t", fields[2]);
}

}  // namespace

SlimTable SlimTable::parse(std::string_view content) {
  SlimTable table("", Spelling::light_nas);
  for_each_line(content, [&](std::string_view line) {
    const std::size_t last = line.find_last_of(separators);
    const std::string_view key = line.substr(0, last);
    const std::string plain = last == line.npos ? "" : plain_key(key);
    if (plain.empty()) {
      require(table.entries_.empty(), "expected a key and a latency, but found \"",
              line.substr(0, 80), "\"");
      table.header_ = loadable_header(line);
      return;
    }
    if (key.find(',') != key.npos) table.spelling_ = Spelling::evaluator;
    table.entries_[plain] = {std::string(key), real_number(line.substr(last + 1))};
  });
  require(!table.entries_.empty(), "this is no latency table of netlift's or of PaddleSlim's");
  return table;
}

std::string SlimTable::to_text() const {
  const bool is_evaluators = spelling_ == Spelling::evaluator;
  std::string content = is_evaluators ? header_ + "\n" : "";
  for (const auto& [plain, entry] : entries_) {
    content += text(entry.key, is_evaluators ? "\t" : " ", entry.milliseconds, "\n");
  }
  return content;
}

std::optional<double> SlimTable::find(const Operation& operation) const {
  const auto found = entries_.find(plain_key(key_of(operation, spelling_)));
  return found == entries_.end() ? std::nullopt : std::optional(found->second.milliseconds);
}

void SlimTable::add(const Operation& operation, double milliseconds) {
  const std::string key = key_of(operation, spelling_);
  entries_[plain_key(key)] = {key, milliseconds};
}

}  // namespace netlift::latency::paddleslim
