#include "read/tensorflow/training_flag.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <string>
#include <vector>

namespace netlift::tensorflow {
namespace {

// Splits a name into lower-case words, at each character that is not a letter and at camel case as
// in `isTraining`.
std::vector<std::string> words_in(std::string_view name) {
  std::vector<std::string> words;
  unsigned char previous = 0;
  for (const unsigned char letter : name) {
    if (std::isalpha(letter) != 0) {
      const bool is_camel_case_break = std::isupper(letter) != 0 && std::islower(previous) != 0;
      if (is_camel_case_break || std::isalpha(previous) == 0) words.emplace_back();
      words.back() += static_cast<char>(std::tolower(letter));
    }
    previous = letter;
  }
  return words;
}

}  // namespace

bool names_training_flag(std::string_view path) {
  static const std::set<std::string_view> training{"train", "training", "istrain", "istraining"};
  static const std::set<std::string_view> neutral{
      "batch", "bn",   "bool", "dropout", "flag", "in", "input",  "is",         "keras",
      "mode",  "norm", "ph",   "phase",   "pl",   "tf", "tensor", "placeholder"};
  std::vector<std::string> words = words_in(path.substr(path.rfind('/') + 1));
  const bool has_phase = std::ranges::count(words, "phase") > 0;
  std::erase_if(words, [](const std::string& word) { return neutral.contains(word); });
  return words.size() == 1 &&
         (training.contains(words[0]) || (has_phase && words[0] == "learning"));
}

}  // namespace netlift::tensorflow
