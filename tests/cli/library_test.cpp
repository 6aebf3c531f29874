// The command and the library must agree, on answers and on the names of options.
#include <filesystem>
#include <regex>
#include <set>

#include "cli/command.h"
#include "cli/flags.h"
#include "netlift/predict.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift {
namespace {

using namespace test;

TEST(Library, GivesTheCommandsAnswerForAPicture) {
  const std::string model = NETLIFT_DEMO "/digits.keras";
  const std::string picture = NETLIFT_DEMO "/seven.png";
  EXPECT_EQ(predict(Model::load(model), picture).json() + '\n',
            output_of({"run", model, "--input", picture, "--json"}));
}

TEST(Library, GivesTheCommandsAnswerForATable) {
  const Scratch scratch;
  const std::string model =
      write_model(scratch / "m.json", "[null, 2]", "Softmax", R"("axis": -1)");
  const std::string table = scratch.write("t.csv", "id;a;b\nx;0,5;2\ny;-1;0,25\n");
  EXPECT_EQ(
      predict(Model::load(model), table, {.columns = {"b,a"}, .id_columns = {"id"}}).json() + '\n',
      output_of({"run", model, "-i", table, "--columns", "b,a", "--id-column", "id", "--json"}));
}

std::set<std::string> options_named_in_messages() {
  const std::regex name("^\\s*\"(\\w+)\"");
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(NETLIFT_SOURCES)) {
    if (!entry.is_regular_file()) continue;
    const std::string code = content_of(entry.path());
    for (std::size_t at = 0; (at = code.find("option(", at)) != code.npos;) {
      const bool is_whole_word = at == 0 || code[at - 1] != '_';
      const std::string arguments = code.substr(at += 7, 100);
      if (std::smatch found; is_whole_word && std::regex_search(arguments, found, name)) {
        names.insert(found[1]);
      }
    }
  }
  return names;
}

TEST(Library, NamesOnlyOptionsThatTheCommandHasAFlagFor) {
  std::string help;
  for (const char* command : {"run", "check", "bench", "convert", "view", "fit"}) {
    help += output_of({command, "--help"});
  }
  help += output_of({"latency", "calibrate", "--help"});
  const std::set<std::string> names = options_named_in_messages();
  EXPECT_GT(names.size(), 20U);
  for (const std::string& name : names) {
    const std::string flag = cli::spell_as_flag({name});
    EXPECT_NE(help.find(flag + ' '), help.npos) << "option(\"" << name << "\") is spelt " << flag;
  }
}

}  // namespace
}  // namespace netlift
