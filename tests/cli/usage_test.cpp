#include <sstream>

#include "base/fail.h"
#include "base/text/strings.h"
#include "cli/command.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

using ::testing::HasSubstr;

// Follows the lists of subcommands in the help. Returns how many commands it met.
int expect_examples(const std::vector<std::string>& command) {
  std::vector<std::string> words = command;
  words.emplace_back("--help");
  const std::string help = output_of(words);
  std::string start = "Example:\n *netlift ";
  for (const std::string& word : command) start += text(word, ' ');
  EXPECT_THAT(help, ::testing::ContainsRegex(start));

  int count = 1;
  // The heading's letter case depends on CLI11's version.
  const std::size_t heading = lower_case(help).find("subcommands:");
  std::istringstream lines(help.substr(std::min(heading, help.size())));
  std::string line;
  for (std::getline(lines, line); std::getline(lines, line) && !line.empty();) {
    if (line.starts_with("   ")) continue;
    std::istringstream(line) >> words.back();
    count += expect_examples(words);
  }
  return count;
}

TEST(Usage, EveryHelpHasAnExample) { EXPECT_GE(expect_examples({}), 17); }

TEST(Usage, AMistypedWordSuggestsTheNearest) {
  const std::string model = NETLIFT_DEMO "/digits.keras";
  const auto suggests = [](const char* word) {
    return HasSubstr(text("did you mean \"", word, "\"?"));
  };
  EXPECT_THAT(refusal({"rnu", model}), suggests("run"));
  EXPECT_THAT(refusal({"latency", "predcit", model}), suggests("predict"));
  EXPECT_THAT(refusal({"run", "--inptu", "x.npy", model}), suggests("--input"));
  EXPECT_THAT(refusal({"check", model, "--expected=y.npy"}), suggests("--expect"));
  EXPECT_THAT(refusal({"inspect", model, "--output", "cnov1"}), suggests("conv1"));
  EXPECT_THAT(refusal({"inspect", model, "--limit", "node=5"}), suggests("nodes"));
  EXPECT_THAT(refusal({"inspect", NETLIFT_DEMO "/digit.keras"}), suggests("digits.keras"));
  EXPECT_THAT(refusal({"run", model, "-i", NETLIFT_DEMO "/sevne.png"}), suggests("seven.png"));
  EXPECT_THAT(refusal({"convert", model, "--to", "onxx", "-o", "x"}), suggests("onnx"));
  EXPECT_THAT(refusal({"run", model, "seven.png"}), HasSubstr("give each input with --input"));
}

TEST(Usage, AMistakeSaysWhereToLook) {
  const std::string model = NETLIFT_DEMO "/digits.keras";
  EXPECT_THAT(refusal({"latency"}), HasSubstr("see `netlift latency --help`"));
  EXPECT_THAT(refusal({"convert", model, "--output", "a.onnx"}), HasSubstr("-o the file"));
  EXPECT_THAT(refusal({"run", model, "--output", "a.csv"}), HasSubstr("-o the file"));
  EXPECT_THAT(refusal({"run", model, "-i", "x=" NETLIFT_DEMO "/seven.png"}),
              HasSubstr("seven.png: digits.keras: there is no tensor"));
  const std::string seven = NETLIFT_DEMO "/seven.png";
  EXPECT_THAT(refusal({"run", model, "-i", seven, "-i", seven}), HasSubstr("--input NAME=FILE"));
}

TEST(Usage, TheFlagThatARefusalNamesRaisesTheLimit) {
  const auto with_limit = [](const char* limit) {
    const std::string model = NETLIFT_DEMO "/digits.keras";
    return std::vector<std::string>{"bench", model, "--runs", "1", "--limit", limit};
  };
  EXPECT_THAT(refusal(with_limit("file=2KiB")),
              HasSubstr("2048 bytes; raise it with --limit file="));
  output_of(with_limit("file=0.5g"));
  output_of(with_limit("nodes=1e3"));
  EXPECT_THAT(refusal(with_limit("nodes=many")), HasSubstr("such as 2000000"));
}

}  // namespace
}  // namespace netlift::test
