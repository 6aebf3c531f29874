#include <cmath>
#include <complex>

#include "io/json/reader.h"
#include "io/json/writer.h"
#include "support/tensors.h"

namespace netlift::io {
namespace {

using namespace netlift::test;

std::string round_trip(std::string_view json) {
  return Json::tensor(parse_json_arrays(json).at(0).tensor, JsonStyle::compact).str();
}

TEST(JsonCodec, WritesWhatItReadWithEveryDigit) {
  for (const char* json :
       {"[[0.1,-2.5],[1e+300,5e-324]]", "[-9223372036854775808,9007199254740993]",
        "[18446744073709551615]", "[true,false]", "7", "[[],[]]"}) {
    EXPECT_EQ(round_trip(json), json);
  }
}

TEST(JsonCodec, WritesEachStyle) {
  const std::vector<NamedTensor> tensors{{"é", floats({3}, {0.1F, NAN, -INFINITY})},
                                         {"z", Tensor::of<std::complex<float>>({}, {{1, -2}})}};
  EXPECT_EQ(Json::tensors(tensors).str(), R"({"\u00e9": [0.1, null, null], "z": [1, -2]})");
  EXPECT_EQ(Json::tensors(tensors, JsonStyle::multiline).str(),
            "{\"\\u00e9\": [0.1, null, null],\n \"z\": [1, -2]}");
  EXPECT_EQ(Json::tensors(tensors, JsonStyle::compact).str(),
            R"({"é":[0.1,null,null],"z":[1,-2]})");
}

TEST(JsonCodec, TakesNullForAMissingValueOnlyInARow) {
  const auto row = [](std::string_view json) {
    return parse_json_row(json, [](std::string_view name) { return name == "note"; });
  };
  EXPECT_FALSE(row("null"));
  EXPECT_FALSE(row(R"({"a": 1, "b": null})"));
  EXPECT_TRUE(row(R"({"a": 1, "note": null})"));
  EXPECT_REFUSED(row("[1, null]"), "the item at [1] is a JSON null");
  EXPECT_REFUSED(parse_json_arrays(R"({"a": null})"), "array \"a\": this is a JSON null");
}

}  // namespace
}  // namespace netlift::io
