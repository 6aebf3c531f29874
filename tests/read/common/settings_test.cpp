#include "read/common/settings.h"

#include "read/common/op_attributes.h"
#include "read/common/operator_table.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

using ::testing::ElementsAre;

const OpAttributeMap stored{{"axis", Tensor::of<std::int64_t>({}, {2})},
                            {"dim", Tensor::of<float>({}, {0.5})},
                            {"mode", std::string("wrap")}};

TEST(Settings, UseTheFirstSpellingThatIsPresentAndCountAllAsRead) {
  OpAttributes settings(stored);
  EXPECT_EQ(settings.integer("axes axis dim"), 2);
  EXPECT_EQ(settings.refusal(), R"(the attribute "mode" is not supported)");
}

TEST(Settings, RefuseWhatIsUnreadAsUnsupportedUnlessItIsHarmless) {
  const OpAttributes settings(stored);
  EXPECT_TRUE(settings.has("axis"));
  try {
    settings.require_all_read([](std::string_view name, auto) { return name == "dim"; });
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), R"(the attributes "axis" and "mode" are not supported)");
    EXPECT_EQ(error.kind(), ErrorKind::unsupported);
  }
}

TEST(Settings, NameTheSettingThatIsMissingOrOfTheWrongType) {
  OpAttributes settings(stored);
  EXPECT_EQ(settings.integer("size", 7), 7);
  EXPECT_REFUSED(settings.integer("size length"), R"(the attribute "size" is missing)");
  EXPECT_REFUSED(settings.integer("dim"), R"(the attribute "dim": expected whole numbers)");
  EXPECT_REFUSED(settings.choice("mode", {"edge"}), R"(the mode "wrap" is not supported)");
}

TEST(Settings, ReadAnOldNameOnlyIfTheCurrentOneIsAbsent) {
  static constexpr RenamedSetting renamed[] = {{"axis", "dim"}};
  Settings<OpAttributeView> settings("setting", renamed);
  settings.set("dim", {&stored.at("dim")});
  EXPECT_EQ(settings.number("axis"), 0.5);

  settings.set("dim", {&stored.at("dim")});
  settings.set("axis", {&stored.at("axis")});
  EXPECT_EQ(settings.number("axis"), 2);
  EXPECT_EQ(settings.refusal(), R"(the setting "dim" is not supported)");
}

TEST(OperatorTable, FindsEachNameOfAnEntryAndRefusesARepeatedName) {
  using Table = OperatorTable<OperatorEntry<int>>;
  const std::vector<OperatorEntry<int>> family{{"Sub", 1}, {"Add AddV2", 2}};
  const Table table{family};
  EXPECT_EQ(table.find("AddV2")->build, 2);
  EXPECT_EQ(table.find("Mul"), nullptr);
  EXPECT_THAT(table.names(), ElementsAre("Add", "AddV2", "Sub"));
  EXPECT_REFUSED(Table({family, family}), "listed twice");
}

}  // namespace
}  // namespace netlift::test
