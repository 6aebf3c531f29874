#include "read/protobuf/parse.h"

#include <fstream>

#include "netlift/sample.schema.h"
#include "read/protobuf/peek.h"
#include "support/tensors.h"

namespace netlift::protobuf {
namespace {

using namespace std::string_literals;

sample::Tree parsed(const std::string& content, LargeFields* large_fields = nullptr) {
  const std::string path =
      ::testing::TempDir() + ::testing::UnitTest::GetInstance()->current_test_info()->name();
  std::ofstream(path, std::ios::binary) << content;
  sample::Tree tree;
  parse_file(path, "tree", sample_schema, tree, large_fields);
  return tree;
}

TEST(Parse, ReadsBothEncodingsAndSkipsOtherFieldsSilently) {
  ::testing::internal::CaptureStderr();
  EXPECT_EQ(parsed("\x0a\x03oak\x18\x07").name(), "oak");
  EXPECT_EQ(parsed("# A tree.\nheight { metres: 7 } name: 'oak'").name(), "oak");
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST(Parse, RefusesADamagedMessage) {
  EXPECT_REFUSED(parsed("\x0a\x09oak\x18\x07"), "the tree is damaged or cut short");
  EXPECT_REFUSED(parsed("name: 'oak'\nchild { name: 3 }"), "the tree is damaged: line 2");
}

TEST(Parse, RefusesEndlessNesting) {
  for (const std::string opening : {"child {", "other {"}) {
    std::string content;
    for (int depth = 0; depth < 100'000; ++depth) content += opening;
    EXPECT_REFUSED(parsed(content), "too deep");
  }
}

TEST(Parse, LeavesLargeFieldsInTheFileAtAnyDepth) {
  sample::Tree tree;
  tree.set_name("oak");
  tree.add_child()->add_child()->set_name(std::string(300'000, 'a'));
  tree.add_child()->set_name("ash");
  LargeFields fields;
  // The unknown fields at the end are one of each wire type.
  const std::string content = tree.SerializeAsString() + "\x18\x07\x21...8....\x2d.4..";
  const sample::Tree read = parsed(content, &fields);
  EXPECT_EQ(read.name(), "oak");
  EXPECT_EQ(read.child(1).name(), "ash");
  const sample::Tree& large = read.child(0).child(0);
  EXPECT_EQ(large.name(), "");
  EXPECT_TRUE(fields.at(large.name_in_file()).string() == std::string(300'000, 'a'));
  EXPECT_REFUSED(fields.at(2), "damaged");
  EXPECT_REFUSED(parsed(content.substr(0, 299'000), &fields), "damaged or cut short");
}

TEST(Parse, TheLastOfTwoValuesWinsEvenOverALargeOne) {
  sample::Tree tree;
  tree.set_name(std::string(300'000, 'a'));
  LargeFields fields;
  const sample::Tree read = parsed(tree.SerializeAsString() + "\x0a\x03oak", &fields);
  EXPECT_EQ(read.name(), "oak");
  EXPECT_EQ(read.name_in_file(), 0);
}

TEST(Parse, AdoptsBytesOnlyIfTheyFillTheShape) {
  EXPECT_TRUE(
      test::agrees(adopt_bytes(DType::float32, {1}, "\0\0\xc0\x3f"s), test::floats({1}, {1.5})));
  EXPECT_REFUSED(adopt_bytes(DType::float32, {2}, "1234"), "takes 8 bytes but has 4");
}

TEST(Peek, ListsTheFieldsOfAMessageThatIsCutShort) {
  const std::vector<Field> fields = leading_fields("\x08\x96\x01\x12\x7foak");
  ASSERT_EQ(fields.size(), 2);
  EXPECT_EQ(fields[0].value, 150);
  EXPECT_EQ(fields[1].number, 2);
  EXPECT_EQ(fields[1].bytes, "oak");
}

TEST(Peek, TellsTextFromBinary) {
  EXPECT_EQ(first_text_field("\n# note\nnode {"), "node");
  EXPECT_EQ(first_text_field("\nanode:\x12\x03"), "");
  EXPECT_EQ(first_text_field("{\"json\": 1}"), "");
}

}  // namespace
}  // namespace netlift::protobuf
