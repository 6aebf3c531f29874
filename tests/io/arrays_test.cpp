#include <cmath>
#include <map>

#include "io/arrays/numpy.h"
#include "io/load.h"
#include "io/save.h"
#include "netlift/error.h"
#include "netlift/limits.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::io {
namespace {

using namespace test;
using ::testing::ElementsAre;
using Arrays = std::vector<NamedTensor>;

const std::string samples = NETLIFT_SAMPLES "/";

std::string npy_with(const std::string& dict, std::string_view elements = {}) {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dict.size()) + '\0' + dict +
         std::string(elements);
}

std::string saved_as(std::string_view name, const Arrays& arrays) {
  const Scratch scratch;
  save(scratch / name, arrays);
  return content_of(scratch / name);
}

std::vector<std::string> labels_in(std::string_view content, std::string_view name = "labels") {
  return load_labels(Scratch().write(name, content));
}

TEST(JsonArrays, KeepTheirShapeAndExactValues) {
  const auto read = [](std::string_view content) { return load(Scratch().write("x", content)); };
  EXPECT_TRUE(agrees(std::get<Tensor>(read("\xEF\xBB\xBF [[1, -2], [9007199254740993, 4]]")),
                     integers({2, 2}, {1, -2, 9007199254740993, 4}), 0));
  const Arrays arrays = std::get<Arrays>(read(R"({"a": [0.1, 2], "b": true})"));
  EXPECT_TRUE(agrees(arrays.at(0).tensor, Tensor::of<double>({2}, {0.1, 2}), 0));
  EXPECT_EQ(arrays.at(1).tensor.dtype(), DType::boolean);
  EXPECT_REFUSED(read("[[1, 2], [3]]"), "the item at [1] is not a list of 2");
  EXPECT_REFUSED(read(R"({"a": [1, null]})"), "array \"a\": the item at [1] is a JSON null");
  EXPECT_REFUSED(read("[1, 2"), "not valid JSON");
  EXPECT_REFUSED(read(std::string(100'000, '[') + std::string(100'000, ']')), "more than 12 axes");
}

TEST(Npy, ReadsEveryVersion) {
  for (const char* name : {"version1.npy", "version2.npy", "version3.npy"}) {
    EXPECT_TRUE(agrees(std::get<Tensor>(load(samples + name)), counting({2, 3, 4}), 0)) << name;
  }
}

TEST(Npy, ReadsEveryDtypeByteOrderAndAxisOrderFromACompressedArchive) {
  using enum DType;
  const Tensor complex = Tensor::of<std::complex<float>>({2}, {{1, 2}, {0, -3.5}});
  std::map<std::string, Tensor> expected{{"bool", Tensor::of<bool>({3}, {true, false, true})},
                                         {"complex64", complex},
                                         {"complex128", complex},
                                         {"scalar", floats({}, {2.5})},
                                         {"empty", floats({0, 3}, {})}};
  for (const auto& [name, dtype] : std::map<std::string, DType>{{"<f2", float16},
                                                                {"<f4", float32},
                                                                {">f4", float32},
                                                                {">f8", float64},
                                                                {"i1", int8},
                                                                {">i2", int16},
                                                                {"<i4", int32},
                                                                {">i8", int64},
                                                                {"u1", uint8},
                                                                {"<u2", uint16},
                                                                {">u4", uint32},
                                                                {"<u8", uint64},
                                                                {"fortran", float32}}) {
    expected[name] = counting({2, 3, 4}).cast(dtype);
  }
  const auto arrays = std::get<Arrays>(load(samples + "forms.npz"));
  EXPECT_EQ(arrays.size(), expected.size());
  for (const auto& [name, tensor] : arrays)
    EXPECT_TRUE(agrees(tensor, expected.at(name), 0)) << name;
}

TEST(Npy, ReadsTheLongIntegersOfPython2) {
  EXPECT_TRUE(agrees(
      parse_npy(npy_with("{'descr': '|u1', 'fortran_order': False, 'shape': (1L, 2L), }", "\1\2")),
      Tensor::of<std::uint8_t>({1, 2}, {1, 2})));
}

TEST(Npy, RefusesWhatIsNotNumbers) {
  EXPECT_REFUSED(load(samples + "objects.npy"), "objects.npy: the array holds pickled Python");
  EXPECT_REFUSED(load(samples + "text.npy"), "holds text");
  EXPECT_REFUSED(load(samples + "records.npy"), "records with named fields");
}

TEST(Npy, RefusesAShapeThatTheFileDoesNotFill) {
  const auto parse = [](const std::string& shape) {
    parse_npy(npy_with("{'descr': '<f4', 'fortran_order': False, 'shape': " + shape + "}", "1234"));
  };
  EXPECT_REFUSED(parse("(4000000000,)"), "needs 16000000000 bytes but 4 follow");
  EXPECT_THROW(parse("(4000000000000, 4000000000000)"), Error);
  EXPECT_REFUSED(parse("(-1,)"), "not a tuple of sizes");
  EXPECT_REFUSED(parse("(1,1,1,1,1,1,1,1,1,1,1,1,1)"), "more than 12 axes");
}

TEST(Load, RefusesEveryTruncation) {
  const Scratch scratch;
  for (const char* name : {"version1.npy", "forms.npz", "palette.png", "progressive.jpg"}) {
    const std::string whole = content_of(samples + name);
    for (std::size_t size = 0; size < whole.size(); size += 1 + whole.size() / 150) {
      EXPECT_THROW(load(scratch.write("cut", whole.substr(0, size))), Error) << name << size;
    }
  }
}

TEST(Load, NamesTheFileAndTheFault) {
  const Scratch scratch;
  EXPECT_REFUSED(load(scratch / "x.npy"), "x.npy: cannot open the file: No such file");
  EXPECT_REFUSED(load(scratch.folder()), "a folder");
  EXPECT_REFUSED(load(scratch.write("x.npy", {"GIF89a\0", 7})), "save it as PNG");
  EXPECT_REFUSED(load(scratch.write("x.npy", {"other\0", 6})),
                 "not a .npy, .npz, PNG or JPEG file");
}

TEST(Load, RefusesAFilePastTheLimitUnread) {
  const Scratch scratch;
  std::filesystem::resize_file(scratch.write("large", "\x93NUMPY"), Limits().file + 1);
  EXPECT_REFUSED(load(scratch / "large"), "limit of 4 GiB; raise it with options.limits.file");
}

TEST(Npz, RefusesArraysThatDeclareMoreThanTheLimit) {
  std::string archive = saved_as("x.npz", {{"a", counting({1})}, {"b", counting({1})}});
  for (std::size_t entry = 0; (entry = archive.find("PK\1\2", entry + 1)) != archive.npos;) {
    archive[entry + 27] = '\xF0';  // The top byte of the entry's unpacked size.
  }
  EXPECT_REFUSED(parse_npz(archive), "limit of 4 GiB; raise it with options.limits.file");
}

TEST(Save, WritesTheBytesThatNumPyDoes) {
  EXPECT_EQ(saved_as("x.npy", {{"x", counting({2, 3, 4})}}), content_of(samples + "version1.npy"));
}

TEST(Save, KeepsNamesOrderAndDtypesInAnArchive) {
  Arrays arrays = std::get<Arrays>(load(samples + "forms.npz"));
  arrays.push_back({"block/é:1", counting({3})});
  const Arrays read = parse_npz(saved_as("x.NPZ", arrays));
  ASSERT_EQ(read.size(), arrays.size());
  for (std::size_t index = 0; index < read.size(); ++index) {
    EXPECT_EQ(read[index].name, arrays[index].name);
    EXPECT_TRUE(agrees(read[index].tensor, arrays[index].tensor, 0));
  }
}

TEST(Save, WidensBFloat16) {
  EXPECT_TRUE(agrees(parse_npy(saved_as("x.npy", {{"x", counting({3}).cast(DType::bfloat16)}})),
                     counting({3}), 0));
}

TEST(Save, WritesATableWithARowForEachExample) {
  EXPECT_EQ(saved_as("x.csv", {{"p", floats({2, 2}, {0.1F, -2, 1e-9F, 4})},
                               {"id", integers({2}, {9007199254740993, 0})}}),
            "p_0,p_1,id\n0.1,-2,9007199254740993\n1e-09,4,0\n");
  EXPECT_REFUSED(saved_as("x.csv", {{"a", counting({2})}, {"b", counting({3})}}),
                 "\"a\" has 2 and \"b\" has 3");
}

TEST(Save, KeepsNamesAsText) {
  const Tensor one = floats({}, {1});
  EXPECT_EQ(saved_as("x.csv", {{"=A1", one}, {" @b", one}, {"a,\"b\"", one}}),
            "'=A1,' @b,\"a,\"\"b\"\"\"\n1,1,1\n");
  EXPECT_EQ(saved_as("x.json", {{"\"\xFF\n", one}}), "{\"\\\"\\ufffd\\n\": 1}\n");
}

TEST(Save, WritesJsonThatAnyParserReads) {
  EXPECT_EQ(saved_as("x.json", {{"a", floats({2, 1}, {0.1F, std::nanf("")})},
                                {"b", Tensor::of<bool>({1}, {true})},
                                {"c", Tensor::of<std::complex<float>>({1}, {{1, -2}})},
                                {"d", floats({2, 0}, {})}}),
            "{\"a\": [[0.1], [null]],\n \"b\": [true],\n \"c\": [[1, -2]],\n \"d\": [[], []]}\n");
}

TEST(Save, LeavesTheOldFileAndNoOtherWhenItFails) {
  const Scratch scratch;
  for (const char* name : {"x.csv", "x.npz", "x.npy", "x.txt"}) {
    const std::string path = scratch.write(name, "old");
    EXPECT_THROW(save(path, Arrays{{"a", counting({2})}, {"a", counting({3})}}), Error);
    EXPECT_EQ(content_of(path), "old");
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.folder()), {}), 4);
}

TEST(Save, ReplacesAFileThroughALink) {
  const Scratch scratch;
  for (const std::string kind : {".npz", ".npy"}) {
    const std::string link = scratch / ("link" + kind);
    std::filesystem::create_symlink(scratch.write("real" + kind, "old"), link);
    save(link, Arrays{{"a", counting({2})}});
    EXPECT_TRUE(std::filesystem::is_symlink(link));
    EXPECT_NO_THROW(load(scratch / ("real" + kind)));
  }
}

TEST(Labels, ReadsLinesAsEditorsSaveThem) {
  for (const char* content : {"cat\nhot dog", "cat\nhot dog\n\n", "cat\rhot dog\r",
                              "\uFEFFcat\r\nhot dog\r\n\r\n", " cat \nhot dog\t\n \n"}) {
    EXPECT_THAT(labels_in(content), ElementsAre("cat", "hot dog")) << content;
  }
  EXPECT_THAT(labels_in("[PAD]\n\nb"), ElementsAre("[PAD]", "", "b"));
}

TEST(Labels, ReadsNumberedLinesInOrderOfIndex) {
  for (const char* content : {"0,cat\n1,dog", "1\tdog\n0\tcat", "0: cat\n1: dog"}) {
    EXPECT_THAT(labels_in(content), ElementsAre("cat", "dog")) << content;
  }
  EXPECT_THAT(labels_in("1 star\n0 stars"), ElementsAre("0 stars", "1 star"));
  EXPECT_THAT(labels_in("1:30\n0:30"), ElementsAre("1:30", "0:30"));
  EXPECT_THAT(labels_in("1\n0"), ElementsAre("1", "0"));
  EXPECT_THAT(labels_in("2,b\n1,a"), ElementsAre("2,b", "1,a"));
}

TEST(Labels, ReadsJsonInOrderOfIndex) {
  for (const char* content :
       {R"(["cat", "dog"])", R"({"1": "dog", "0": "cat"})", R"({"dog": 1, "cat": 0})",
        R"({"0": ["n01", "cat"], "1": ["n02", "dog"]})", "\xEF\xBB\xBF[\"cat\",\r\n\"dog\"]"}) {
    EXPECT_THAT(labels_in(content), ElementsAre("cat", "dog")) << content;
  }
}

TEST(Labels, AreReadInTheNamedEncoding) {
  const Scratch scratch;
  EXPECT_THAT(
      load_labels(scratch.write("a", std::string_view("\xFF\xFE\xE4\0\n\0b\0", 8)), "utf-16"),
      ElementsAre("ä", "b"));
  EXPECT_THAT(load_labels(scratch.write("b", "B\xE4r"), "windows-1252"), ElementsAre("Bär"));
}

TEST(JsonArrays, KeepLongIntegersBesideOtherWholeNumbers) {
  const auto read = [](std::string_view content) {
    return std::get<Tensor>(load(Scratch().write("x", content)));
  };
  EXPECT_TRUE(agrees(read("[9007199254740993, 1.0, 9223372036854775807]"),
                     integers({3}, {9007199254740993, 1, INT64_MAX}), 0));
  EXPECT_EQ(read("[18446744073709551615, 2e0]").values<std::uint64_t>()[0], UINT64_MAX);
  EXPECT_EQ(read("[9007199254740993, 0.5]").dtype(), DType::float64);
}

TEST(Labels, RefusesWhatWouldMisnameAClass) {
  EXPECT_REFUSED(labels_in(R"({"1": "a", "2": "b"})"), "class 0 has no name");
  EXPECT_REFUSED(labels_in(R"({"a": 0, "b": 0})"), "class 0 has two names");
  EXPECT_REFUSED(labels_in("[\"a\",", "x.json"),
                 "x.json: the labels are not valid JSON: parse error at line 1");
  EXPECT_REFUSED(labels_in(std::string_view("\xFF\xFEx\0", 4)), "options.labels_encoding");
  EXPECT_REFUSED(labels_in("B\xE4r"), "options.labels_encoding");
  EXPECT_REFUSED(labels_in("\n\n"), "no labels");
}

}  // namespace
}  // namespace netlift::io
