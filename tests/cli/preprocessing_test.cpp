#include <filesystem>

#include "base/fail.h"
#include "cli/command.h"
#include "io/load.h"
#include "io/pictures/picture.h"
#include "io/save.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

using ::testing::HasSubstr;

class Preparation : public ::testing::Test {
 protected:
  using Words = std::vector<std::string>;

  static Words joined(Words words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  std::string plain(const std::string& shape = "[null, 2, 2, 3]",
                    const std::string& name = "m.json") const {
    return write_model(scratch_ / name, shape);
  }

  // What the command says of a model that starts with this arithmetic.
  Outcome run_through(const std::string& expression) const {
    return run_command({"run", plain(), "--replace", "y=" + expression, "-i", red_});
  }

  Tensor output(const std::string& model, const std::string& input,
                const Words& options = {}) const {
    output_of(joined({"run", model, "-i", input, "-o", scratch_ / "out.npy"}, options));
    return std::get<Tensor>(io::load(scratch_ / "out.npy"));
  }

  // The picture's own values as an array, as Python or C++ would give them.
  std::string red_pixels(const std::string& shape = "[null, 2, 2, 3]") const {
    output_of({"run", plain(shape, "same.json"), "-i", red_, "--preprocess", "none", "-o",
               scratch_ / "pixels.npy"});
    return scratch_ / "pixels.npy";
  }

  Words fitting(const std::string& base, const std::string& name) const {
    for (const auto& [kind, level] : {std::pair{"blue", 40}, {"red", 200}}) {
      Tensor pixels(DType::uint8, {2, 2, 3});
      for (int at = 0; at < 12; ++at)
        pixels.values<std::uint8_t>()[at] = std::array{level, 90, 240 - level}[at % 3];
      std::filesystem::create_directories(scratch_ / text("pictures/", kind));
      scratch_.write(text("pictures/", kind, "/0.png"), io::encode_png({pixels}));
    }
    return {"fit",      base, "--data", scratch_ / "pictures", "--validation", "0",
            "--epochs", "5",  "-o",     scratch_ / name};
  }

  std::string fitted(const std::string& base, const Words& options,
                     const std::string& name = "fitted.onnx") const {
    output_of(joined(fitting(base, name), options));
    return scratch_ / name;
  }

  const Scratch scratch_;
  const std::string red_ = NETLIFT_SAMPLES "/red.png";
  // The name that the file gives to a head's output once another head is trained on top of it.
  const std::string first_head_ = "dense/Softmax";
  const std::string old_ = NETLIFT_SAMPLES "/format-1-";
};

TEST_F(Preparation, EveryCommandRefusesAPictureUntilItIsSaid) {
  const std::string model = plain();
  for (const Words& words : {Words{"run", model, "-i", red_},
                             {"check", model, "-i", red_, "--expect", red_pixels()},
                             {"bench", model, "-i", red_, "--runs", "1"},
                             {"view", model, "-i", red_, "-o", scratch_ / "m.svg"},
                             {"convert", model, "-i", red_, "-o", scratch_ / "m.onnx"},
                             fitting(model, "m.onnx"),
                             {"run", model, "-i", scratch_ / "pictures"}}) {
    EXPECT_THAT(refusal(words), HasSubstr("does not say how to prepare a picture")) << words[0];
    output_of(joined(words, {"--preprocess", "none"}));
  }
}

TEST_F(Preparation, IsKnownWhereTheGraphScalesPixels) {
  for (const char* expression :
       {"x / 255", "x / 127.5 - 1", "(x - 128) * 0.0078125", "1 - x / 255", "x - 120",
        "(x - 33.3) / 78.6", "x / 255 * 2 - 1", "x * 0.017 - 2.1", "clip(x, 0, 255) / 256",
        "mean(x, -1, true) / 255"}) {
    EXPECT_THAT(run_through(expression).err, HasSubstr("the model scales itself")) << expression;
  }
  const std::string by_itself =
      write_model(scratch_ / "n.json", "[null, 2, 2, 3]", "LayerNormalization",
                  R"("axis": [1, 2, 3], "center": false, "scale": false)");
  output_of({"run", by_itself, "-i", red_});
}

TEST_F(Preparation, IsKnownWhereTheGraphTurnsPixelsGreyFirst) {
  const std::string model = scratch_.write("grey.json", R"({"class_name": "Functional",
      "keras_version": "2.15.0", "config": {"name": "f", "layers": [
      {"class_name": "InputLayer", "name": "x", "inbound_nodes": [],
       "config": {"name": "x", "batch_input_shape": [null, 2, 2, 3]}},
      {"class_name": "TFOpLambda", "name": "grey", "inbound_nodes": [["x", 0, 0, {}]],
       "config": {"name": "grey", "function": "image.rgb_to_grayscale"}},
      {"class_name": "Rescaling", "name": "y", "inbound_nodes": [[["grey", 0, 0, {}]]],
       "config": {"name": "y", "scale": 0.00392, "offset": 0}}],
      "input_layers": [["x", 0, 0]], "output_layers": [["y", 0, 0]]}})");
  EXPECT_THAT(run_command({"run", model, "-i", red_}).err, HasSubstr("the model scales itself"));
}

TEST_F(Preparation, IsNotKnownWhereTheGraphOnlySeemsTo) {
  for (const char* expression : {"x * 0.9 + 0.1", "x / 60", "x / 16", "x * 255", "x / 255 + x",
                                 "tanh(x) / 255", "x / 65535", "sum(x, -1, true) / 255"}) {
    EXPECT_EQ(run_through(expression).status, 2) << expression;
  }
  for (const char* expression : {"(x - 0.45) / 0.225", "x * 2 - 1", "x * 255 - 120", "x - 0.5"}) {
    EXPECT_THAT(run_through(expression).err, HasSubstr("0 to 1, so try --preprocess unit"))
        << expression;
  }
  const auto shifted = [&](const char* means) {
    return write_model(scratch_ / "n.json", "[null, 2, 2, 3]", "Rescaling",
                       text(R"("scale": 1, "offset": )", means));
  };
  output_of({"run", shifted("[-123.7, -116.8, -103.9]"), "-i", red_});
  EXPECT_THAT(refusal({"run", shifted("[-103.9, -116.8, -123.7]"), "-i", red_}),
              HasSubstr("try --bgr"));
}

TEST_F(Preparation, IsNotKnownPastTheModelsOwnScaling) {
  EXPECT_THAT(refusal({"run", NETLIFT_DEMO "/digits.keras", "-i", "rescale=" + red_}),
              HasSubstr("\"rescale\""));
}

TEST_F(Preparation, IsKnownForAnInputOfWholePixels) {
  const auto of_dtype = [&](const char* dtype) {
    return write_model(scratch_ / "m.json", "[1, 2, 2, 3]", "InputLayer",
                       text(R"("dtype": ")", dtype, '"'));
  };
  output_of({"run", of_dtype("uint8"), "-i", red_});
  EXPECT_THAT(refusal({"run", of_dtype("int8"), "-i", red_}), HasSubstr("--mean 128"));
}

TEST_F(Preparation, IsNotKnownForWholePixelsThatTakeBlueFirst) {
  const auto of_bytes = [&](const char* input, const char* offsets) {
    return scratch_.write("m.json", text(R"({"class_name": "Sequential", "keras_version": "2.15.0",
        "config": {"name": "s", "layers": [{"class_name": "InputLayer", "config": {"name": ")",
                                         input, R"(",
        "dtype": "uint8", "batch_input_shape": [1, 2, 2, 3]}}, {"class_name": "Rescaling",
        "config": {"name": "y", "scale": 1, "offset": )",
                                         offsets, "}}]}}"));
  };
  output_of({"run", of_bytes("x", "0"), "-i", red_});
  EXPECT_THAT(refusal({"run", of_bytes("x", "[-104, -117, -123]"), "-i", red_}),
              HasSubstr("try --bgr"));
  EXPECT_THAT(refusal({"run", of_bytes("image_bgr", "0"), "-i", red_}), HasSubstr("try --bgr"));
}

TEST_F(Preparation, IsKnownFromOnnxsStandardEntries) {
  const std::string model = scratch_ / "m.onnx";
  output_of({"convert", plain(), "-o", model, "--metadata",
             "Image.NominalPixelRange=Normalized_0_1", "--metadata",
             "Image.BitmapPixelFormat=Bgr8"});
  EXPECT_TRUE(agrees(output(model, red_), output(plain(), red_, {"--bgr", "--scale", "1/255"})));
}

TEST_F(Preparation, OnnxsOrderOfColoursHoldsWithoutARange) {
  const std::string model = scratch_ / "m.onnx";
  output_of({"convert", plain(), "--replace", "y=x / 255", "-o", model, "--metadata",
             "Image.BitmapPixelFormat=Bgr8"});
  EXPECT_TRUE(agrees(output(model, red_), output(plain(), red_, {"--bgr", "--scale", "1/255"})));
}

TEST_F(Preparation, IsNotAskedOfAModelThatCannotRun) {
  const std::string model = scratch_.write("two.json", R"({"class_name": "Sequential",
      "keras_version": "2.15.0", "config": {"name": "s", "layers": [
      {"class_name": "Softmax", "config": {"name": "y", "batch_input_shape": [null, 2, 2, 3]}},
      {"class_name": "Homemade", "config": {"name": "z"}}]}})");
  EXPECT_THAT(refusal({"run", model, "-i", red_}), HasSubstr("Homemade"));
  EXPECT_THAT(refusal(joined(fitting(model, "m.onnx"), {"--output", "y"})),
              HasSubstr("does not say how to prepare a picture"));
}

TEST_F(Preparation, TheRefusalSuggestsTheLikelyPreset) {
  const auto advice = [&](const std::string& model) { return refusal({"run", model, "-i", red_}); };
  EXPECT_THAT(advice(plain("[1, 2, 2, 3]", "MobileNet-V2.json")),
              HasSubstr("try --preprocess mobilenet_v2,"));
  EXPECT_THAT(advice(plain("[1, 2, 2, 1]", "resnet.json")), HasSubstr("try --preprocess unit,"));
  output_of({"convert", plain("[1, 3, 2, 2]"), "-o", scratch_ / "resnet50.onnx"});
  EXPECT_THAT(advice(scratch_ / "resnet50.onnx"), HasSubstr("try --preprocess torch,"));
}

TEST_F(Preparation, FitPutsItIntoTheGraphWhateverTheLayout) {
  const std::string classes = scratch_ / "classes.npy";
  io::save(classes, std::array{NamedTensor{"", integers({2}, {0, 1})}});
  const Words uneven{"--bgr", "--mean", "100", "--scale", "1,2,3"};
  for (const auto& [shape, options] :
       std::vector<std::pair<std::string, Words>>{{"[null, 2, 2, 3]", {"--preprocess", "caffe"}},
                                                  {"[1, 3, 2, 2]", {"--preprocess", "torch"}},
                                                  {"[1, 3, 2, 2]", uneven},
                                                  {"[null, 12]", uneven}}) {
    const std::string base = plain(shape);
    const std::string model = fitted(base, options);
    // The same head, trained on arrays that were scaled beforehand.
    const std::string scaled = scratch_ / "scaled.npy";
    const std::string twin = scratch_ / "twin.onnx";
    output_of(joined({"run", base, "-i", scratch_ / "pictures", "-o", scaled}, options));
    output_of({"fit", base, "--data", scaled, "--target", classes, "--validation", "0", "--epochs",
               "5", "-o", twin});
    const Tensor expected = output(twin, red_, options);
    EXPECT_TRUE(agrees(output(model, red_), expected)) << shape;
    EXPECT_TRUE(agrees(output(model, red_pixels(shape)), expected)) << shape;
  }
}

TEST_F(Preparation, IsNeverAppliedTwice) {
  const Words options{"--preprocess", "tf"};
  const std::string first = fitted(plain(), options, "first.onnx");
  const Tensor expected = output(first, red_pixels());
  EXPECT_TRUE(agrees(output(first, red_, options), expected, 0));
  EXPECT_THAT(refusal({"run", first, "-i", red_, "--preprocess", "unit"}),
              HasSubstr("scales pictures itself"));
  for (const Words& again : {options, Words{}}) {
    const std::string second = fitted(first, joined(again, {"--output", "dense"}));
    EXPECT_TRUE(agrees(output(second, red_, joined(options, {"--output", first_head_})), expected));
  }
  output_of({"convert", first, "--to", "paddle", "-o", scratch_ / "paddle"});
  EXPECT_TRUE(agrees(output(scratch_ / "paddle", red_, options), expected));
}

TEST_F(Preparation, FilesOfTheFirstFormatKeepTheirMeaning) {
  for (const char* name : {"scaled", "plain"}) {
    const Tensor expected = std::get<Tensor>(io::load(text(old_, name, ".npy")));
    EXPECT_TRUE(agrees(output(text(old_, name, ".onnx"), red_), expected)) << name;
    output_of({"convert", text(old_, name, ".onnx"), "--to", "paddle", "-o", scratch_ / name});
    EXPECT_TRUE(agrees(output(scratch_ / name, red_), expected)) << name;
  }
  const std::string base = old_ + "scaled.onnx";
  EXPECT_THAT(run_command({"run", base, "-i", red_pixels()}).err, HasSubstr("not for arrays"));
  const std::string model = fitted(base, {"--output", "dense"});
  EXPECT_TRUE(agrees(output(model, red_pixels(), {"--output", first_head_}), output(base, red_)));
  EXPECT_TRUE(agrees(output(model, red_), output(model, red_pixels()), 0));
}

}  // namespace
}  // namespace netlift::test
