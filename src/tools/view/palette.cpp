#include "tools/view/palette.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/fail.h"
#include "base/text/strings.h"

namespace netlift::viewer {
namespace {

constexpr const char* dark_text = "#1c2430";

// The colour of a layer's family, such as convolutions. Frameworks name their layers alike enough
// that a word in the type tells the family.
std::string family_fill(const std::string& type) {
  static const std::vector<std::pair<const char*, std::vector<std::string_view>>> families{
      {"#d9ccf5", {"lstm", "gru", "rnn", "recurrent", "bidirectional", "attention", "while"}},
      {"#b9d7f8", {"conv"}},
      {"#b3e5e8", {"dense", "matmul", "gemm", "fc", "embedding", "lookup", "linear"}},
      {"#cdebc5", {"norm", "bn"}},
      {"#fbe6b3", {"elu", "activat", "sigmoid", "tanh", "softmax", "swish"}},
      {"#e3edb9", {"pool", "reduce", "mean"}},
  };
  const std::string lower = lower_case(type);
  const auto is_in_type = [&](std::string_view word) { return lower.find(word) != lower.npos; };
  for (const auto& [fill, words] : families) {
    if (std::ranges::any_of(words, is_in_type)) return fill;
  }
  return "#e9edf2";
}

// From white for no cost to deep blue for the largest. The square root keeps layers of moderate
// cost distinct from those of none.
BoxStyle heat_style(double share) {
  const double depth = std::sqrt(share);
  return {text("hsl(", std::lround(195 + 35 * depth), ",75%,", std::lround(97 - 67 * depth), "%)"),
          depth > 0.6 ? "#fff" : dark_text};
}

std::string three_digits(double value) {
  std::array<char, 32> digits{};
  const int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value,
                                       std::chars_format::fixed, decimals)
                             .ptr};
}

std::string cost_label_of(double cost, ViewColor color) {
  if (color != ViewColor::macs) {
    return cost < 1 ? three_digits(1000 * cost) + " µs" : three_digits(cost) + " ms";
  }
  for (const auto& [unit, letter] : {std::pair(1e12, "T"), {1e9, "G"}, {1e6, "M"}, {1e3, "k"}}) {
    if (cost >= unit) return three_digits(cost / unit) + letter;
  }
  return text(cost);
}

}  // namespace

std::vector<BoxStyle> styles_of(const Diagram& diagram, ViewColor color) {
  double most = 0;
  for (const Box& box : diagram.boxes) most = std::max(most, box.cost(color).value_or(0));
  std::vector<BoxStyle> styles;
  for (const Box& box : diagram.boxes) {
    const double cost = box.cost(color).value_or(0);
    BoxStyle style = !box.blocker.empty()       ? BoxStyle{"#d32f2f", "#fff"}
                     : box.is_port              ? BoxStyle{"#fff", dark_text}
                     : color == ViewColor::type ? BoxStyle{family_fill(box.type), dark_text}
                                                : heat_style(cost > 0 ? cost / most : 0);
    if (cost > 0) style.cost_label = cost_label_of(cost, color);
    styles.push_back(std::move(style));
  }
  return styles;
}

}  // namespace netlift::viewer
