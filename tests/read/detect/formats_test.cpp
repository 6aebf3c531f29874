#include "read/detect/formats.h"

#include "read/common/foreign.h"
#include "support/error_kinds.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;

TEST(Detect, SaysWhatAForeignFileIs) {
  const Scratch scratch;
  const auto description = [&](std::string_view content) {
    return files::describe_foreign(scratch.write("model", content));
  };
  const std::string filler(1 << 17, 'x');
  EXPECT_THAT(description("\x1c\0\0\0TFL3"s), HasSubstr("TFLite"));
  EXPECT_THAT(description("PK\3\4" + filler + "archive/data.pkl"), HasSubstr("PyTorch pickle"));
  EXPECT_THAT(description("\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19."),
              HasSubstr("PyTorch pickle"));
  EXPECT_THAT(description("\x80\x04" + filler + "StructuredToParameterName@@"),
              HasSubstr("(.pdparams)"));
  EXPECT_THAT(description("\x80\x04}."), HasSubstr("a Python pickle"));
  EXPECT_THAT(description(content_of(NETLIFT_FIXTURES "/paddle3/json-lstm/model.pdiparams")),
              HasSubstr("only weights"));
  EXPECT_THAT(description("\x40\0\0\0\0\0\0\0{\"w\":{\"data_offsets\":[0,4]}}"s),
              HasSubstr("safetensors"));
  EXPECT_THAT(description(std::string(257, 'x') + "ustar"), HasSubstr("unpack it"));
  EXPECT_EQ(description("TFL"), "");
}

TEST(Detect, TellsAFormatThatItDoesNotReadFromAFileThatIsNoModel) {
  const Scratch scratch;
  EXPECT_KIND(read_network(scratch.write("model", "GGUF\3"), {}), ErrorKind::unsupported);
  EXPECT_KIND(read_network(scratch.write("model", "\x93NUMPY"), {}), ErrorKind::bad_model);
  EXPECT_KIND(read_network(scratch.write("model", "words"), {}), ErrorKind::bad_model);
}

TEST(Detect, RefusesAnOptionOfAnotherFormatAsBadInput) {
  const std::filesystem::path model = NETLIFT_FIXTURES "/onnx/residual/model.onnx";
  EXPECT_REFUSED(read_network(model, {.signature = "serve"}), "options.signature was given");
  EXPECT_KIND(read_network(model, {.signature = "serve"}), ErrorKind::bad_input);
  EXPECT_KIND(read_network(model, {.weights = model}), ErrorKind::bad_input);
}

}  // namespace
}  // namespace netlift::test
