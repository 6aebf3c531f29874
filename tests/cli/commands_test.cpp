#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "io/load.h"
#include "io/save.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift {
namespace {

using namespace test;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using Json = nlohmann::json;
using Words = std::vector<std::string>;
using Arrays = std::vector<NamedTensor>;

const std::string digits = NETLIFT_DEMO "/digits.keras";
const std::string seven = NETLIFT_DEMO "/seven.png";
const std::string labels = NETLIFT_DEMO "/labels.txt";
const std::string apart = NETLIFT_FIXTURES "/keras/k2-sequential-json/";
const std::string two_inputs = NETLIFT_FIXTURES "/keras/k2-activation-layers/";
const std::string lambdas = NETLIFT_FIXTURES "/keras-custom/k2-lambda-h5/";

Json json_of(Words words, int status = 0) {
  words.emplace_back("--json");
  return Json::parse(output_of(words, status));
}

Tensor array_in(const std::string& path) { return std::get<Tensor>(io::load(path)); }
Arrays arrays_in(const std::string& path) { return std::get<Arrays>(io::load(path)); }

class Command : public ::testing::Test {
 protected:
  std::string saved(std::string_view name, const Arrays& arrays) const {
    io::save(scratch_ / name, arrays);
    return scratch_ / name;
  }

  // The demo model's tensors of these names, for the demo picture.
  Arrays tensors_of_seven(const Words& names, Words more = {}) const {
    more.insert(more.begin(), {"run", digits, "--input", seven, "-o", scratch_ / "inner.npz"});
    for (const std::string& name : names) more.insert(more.end(), {"--output", name});
    output_of(more);
    return arrays_in(scratch_ / "inner.npz");
  }

  const Scratch scratch_;
};

TEST_F(Command, ExplainsItself) {
  EXPECT_THAT(output_of({"--version"}), ContainsRegex("^netlift [0-9]+\\.[0-9]+\\.[0-9]+\n$"));
  for (const std::string command : {"inspect", "run", "check", "bench"}) {
    EXPECT_THAT(output_of({"--help"}), HasSubstr(command));
    EXPECT_THAT(output_of({command, "--help"}), ContainsRegex("Example:\n *netlift " + command));
  }
}

TEST_F(Command, RefusesWrongUsage) {
  EXPECT_THAT(refusal({}), HasSubstr("netlift [OPTIONS]"));
  EXPECT_THAT(refusal({"run"}), HasSubstr("MODEL is required"));
  EXPECT_THAT(refusal({"run", digits, "--threads", "-1"}), HasSubstr("--threads"));
  EXPECT_THAT(refusal({"run", digits, "--precision", "int8"}), HasSubstr("fp16"));
  EXPECT_THAT(refusal({"inspect", digits, "--shape", "1x8"}), HasSubstr("--shape takes sizes"));
  EXPECT_THAT(refusal({"inspect", digits, "--replace", "x"}), HasSubstr("LAYER=EXPRESSION"));
  EXPECT_THAT(refusal({"inspect", labels}), HasSubstr("labels.txt: this is not a model"));
  EXPECT_THAT(refusal({"inspect", digits, "--output", "conv3"}), HasSubstr("did you mean"));
}

TEST_F(Command, ClassifiesTheDemoPicture) {
  const Outcome outcome =
      run_command({"run", "--input", seven, digits, "--labels", labels, "--top", "2"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out,
              ContainsRegex("^digit: float32 .1, 10.\n +[0-9.]+%  seven +.class 7.\n[^\n]+\n$"));
  EXPECT_THAT(outcome.err, HasSubstr("seven.png: 8x8 grey, values left at 0..255"));

  const Json report = json_of({"run", digits, "--input", seven, "--labels", labels});
  EXPECT_EQ(report["top"]["digit"][0][0]["label"], "seven");
  EXPECT_NEAR(report["top"]["digit"][0][0]["score"], report["outputs"]["digit"][0][7], 1e-6);
}

TEST_F(Command, NamesALabelCountThatDoesNotMatch) {
  EXPECT_THAT(
      refusal({"run", digits, "-i", seven, "--labels", scratch_.write("few.txt", "a\nb\nc\n")}),
      HasSubstr("few.txt: the file has 3 labels but output \"digit\" has 10 classes"));
}

TEST_F(Command, AppliesAndShowsThePreprocessing) {
  const Tensor pixels = std::get<io::Picture>(io::load(seven)).pixels;
  Tensor expected = pixels.cast(DType::float32).reshaped({1, 8, 8, 1});
  for (float& value : expected.values<float>()) value = (value - 5) / 4 / 255;
  EXPECT_TRUE(
      agrees(tensors_of_seven({"rescale"}, {"--mean", "5", "--scale", "1/4"})[0].tensor, expected));
  EXPECT_THAT(run_command({"run", digits, "-i", seven, "--preprocess", "MobileNetV2"}).err,
              HasSubstr("(x - 127.5) / 127.5"));
  EXPECT_THAT(refusal({"run", digits, "-i", apart + "in_0.npy", "--scale", "2"}),
              HasSubstr("apply to pictures"));
}

TEST_F(Command, InspectsAsJson) {
  const Json report = json_of({"inspect", digits});
  EXPECT_EQ(report["format"], "keras");
  EXPECT_THAT(report["saved_with"].get<std::string>(), HasSubstr("3."));
  EXPECT_EQ(report["inputs"],
            R"([{"name": "picture", "dtype": "float32", "shape": [null, 8, 8, 1]}])"_json);
  EXPECT_EQ(report["num_classes"], Json::array({10}));
  EXPECT_EQ(report["parameters"], 9 * 16 + 4 * 16 + (9 * 16 + 1) * 32 + (512 + 1) * 10);
  EXPECT_EQ(report["macs"], 64 * 9 * 16 + 64 * 9 * 16 * 32 + 512 * 10);
  EXPECT_EQ(report["unsupported"], Json::array());
  const Json& last = report["layers"].back();
  EXPECT_EQ(last["name"], "digit");
  EXPECT_EQ(last["type"], "Dense");
  EXPECT_EQ(last["shape"], "[null, 10]"_json);
  EXPECT_EQ(last["parameters"], 5130);
  EXPECT_EQ(last["macs"], 5120);
  EXPECT_EQ(last["settings"]["activation"], "softmax");
  EXPECT_EQ(json_of({"inspect", digits, "--shape", "(3, 8, 8, 1)"})["outputs"][0]["shape"],
            "[3, 10]"_json);
}

TEST_F(Command, InspectsAsATable) {
  EXPECT_THAT(
      output_of({"inspect", digits}),
      AllOf(ContainsRegex("\nconv2 +Conv2D +.\\?, 8, 8, 16. +.\\?, 8, 8, 32. +4,640 +294,912\n"),
            HasSubstr("10 classes"), Not(HasSubstr("What stops"))));
  EXPECT_THAT(output_of({"inspect", apart + "model.json"}), HasSubstr("it has no weights"));
}

TEST_F(Command, InspectsTheSimplifiedGraph) {
  const Json before = json_of({"inspect", digits});
  const Json after = json_of({"inspect", digits, "--simplified"});
  EXPECT_EQ(after["layers_in_file"], before["layers"].size());
  EXPECT_EQ(after["macs"], before["macs"]);
  // The batch normalisation has become the first convolution's bias.
  EXPECT_LT(after["parameters"], before["parameters"]);
  EXPECT_EQ(after["layers"].back()["type"], "Softmax");
  EXPECT_THAT(output_of({"inspect", digits, "--simplified"}),
              ContainsRegex("Nodes before +[0-9]+\nNodes after"));
}

TEST_F(Command, SavesWeightsInTheFilesLayout) {
  output_of({"inspect", digits, "--save-weights", scratch_ / "w.npz"});
  const Arrays weights = arrays_in(scratch_ / "w.npz");
  ASSERT_EQ(weights.size(), 9);
  EXPECT_THAT(weights[0].name, ::testing::StartsWith("conv1/"));
  EXPECT_EQ(weights[0].tensor.shape(), (Sizes{3, 3, 1, 16}));
  EXPECT_THAT(refusal({"inspect", apart + "model.json", "--save-weights", scratch_ / "w.npz"}),
              HasSubstr("no weights"));
}

TEST_F(Command, KeepsNamesFromAFileHarmless) {
  std::string architecture = content_of(apart + "model.json");
  const std::string name = R"("name": "dense")";
  architecture.replace(architecture.find(name), name.size(),
                       R"("name": "é\u001b[2J\u009b\u202e\n")");
  const std::string model = scratch_.write("\xFF.json", architecture);
  EXPECT_THAT(output_of({"inspect", model}),
              AllOf(HasSubstr(R"(é\x1b[2J\xc2\x9b\xe2\x80\xae\x0a)"), HasSubstr(R"(\xff.json)"),
                    Not(HasSubstr("\x1b"))));
  EXPECT_THAT(refusal({"inspect", model, "--output", "?"}), Not(HasSubstr("\x1b")));
  EXPECT_THAT(json_of({"inspect", model})["outputs"][0]["name"].get<std::string>(),
              HasSubstr("é\x1b[2J"));
}

TEST_F(Command, WritesKerasOwnAnswerInEveryForm) {
  const Tensor expected = array_in(apart + "out_0.npy");
  for (const char* name : {"y.npy", "y.npz", "y.csv", "y.json"}) {
    EXPECT_EQ(output_of({"run", apart + "model.json", "--weights", apart + "model.weights.h5",
                         "--input", apart + "in_0.npy", "-o", scratch_ / name}),
              "");
  }
  EXPECT_TRUE(agrees(array_in(scratch_ / "y.npy"), expected, 1e-4));
  EXPECT_EQ(arrays_in(scratch_ / "y.npz")[0].name, "dense");
  EXPECT_THAT(content_of(scratch_ / "y.csv"), ::testing::StartsWith("dense_0,dense_1"));
  EXPECT_NEAR(Json::parse(content_of(scratch_ / "y.json"))["dense"][0][0],
              expected.values<float>()[0], 1e-4);
}

TEST_F(Command, WritesOverNothingThatItReads) {
  const std::string model = scratch_.write("model.json", content_of(apart + "model.json"));
  EXPECT_THAT(refusal({"run", model, "--weights", apart + "model.weights.h5", "-i",
                       apart + "in_0.npy", "-o", model}),
              HasSubstr("will not write over it"));
  EXPECT_EQ(content_of(model), content_of(apart + "model.json"));
}

TEST_F(Command, TakesSeveralInputsByNameInOrderOrFromAnArchive) {
  const std::string first = two_inputs + "in_0.npy";
  const std::string second = two_inputs + "in_1.npy";
  const std::string named =
      saved("a=b.npz", {{"input_2", array_in(second)}, {"input_1", array_in(first)}});
  const std::string ordered =
      saved("c.npz", {{"arr_0", array_in(first)}, {"arr_1", array_in(second)}});
  const std::string both = saved("both.npz", {{"re_lu", array_in(two_inputs + "out_0.npy")},
                                              {"softmax_1", array_in(two_inputs + "out_6.npy")}});
  for (const Words& inputs :
       std::vector<Words>{{first, second},
                          {"input_2=" + second, first},
                          {named},
                          {ordered},
                          {"input_1=" + named, second},
                          {first, saved("d.npz", {{"data", array_in(second)}})}}) {
    Words words{"check", two_inputs + "model.keras", "--expect", both};
    for (const std::string& input : inputs) words.insert(words.end(), {"--input", input});
    EXPECT_THAT(output_of(words), HasSubstr("All agree"));
  }
  EXPECT_THAT(refusal({"run", two_inputs + "model.keras", "-i", first}),
              HasSubstr("\"input_1\" and \"input_2\""));
}

TEST_F(Command, NamesAWrongInputAndBothSides) {
  EXPECT_THAT(refusal({"run", digits, "-i", saved("x.npy", {{"", counting({2, 8, 9, 1})}})}),
              ContainsRegex("digits.keras: input \"picture\" .* 8, 8, 1. but .2, 8, 9, 1."));
  EXPECT_THAT(refusal({"run", digits}), HasSubstr("nothing was given for input \"picture\""));
  EXPECT_THAT(refusal({"run", digits, "-i", "pictur=" + seven}),
              HasSubstr("did you mean \"picture\"?"));
  EXPECT_THAT(refusal({"run", digits, "-i", seven, "-i", seven}), HasSubstr("gave 2"));
}

TEST_F(Command, StartsFromAnInnerTensor) {
  const Arrays inner = tensors_of_seven({"pool", "digit"});
  const Tensor unbatched = inner[0].tensor.reshaped({4, 4, 32}).cast(DType::float64);
  output_of({"run", digits, "-i", "pool=" + saved("pool.npy", {{"", unbatched}}), "-o",
             scratch_ / "y.npy"});
  EXPECT_TRUE(agrees(array_in(scratch_ / "y.npy"), inner[1].tensor, 1e-5));
}

TEST_F(Command, ListsEveryLambdaAndRunsOnceTheyAreReplaced) {
  Words words{"check",    lambdas + "model.h5", "-i", lambdas + "in_0.npy",
              "--expect", lambdas + "out_0.npy"};
  const std::string message = refusal(words);
  const Json description = Json::parse(content_of(lambdas + "case.json"));
  for (const auto& item : description["replace"].items()) {
    EXPECT_THAT(message, HasSubstr("\n  layer \"" + item.key() + '"'));
    words.insert(words.end(), {"--replace", item.key() + "=" + item.value().get<std::string>()});
  }
  EXPECT_EQ(json_of({"inspect", lambdas + "model.h5"})["unsupported"].size(), 5);
  EXPECT_EQ(json_of(words)["agrees"], true);
}

TEST_F(Command, DrawsAModelThatCannotRunWithoutTimes) {
  Words words{"view", lambdas + "model.h5", "--measure", "-o", scratch_ / "model.svg"};
  const Outcome outcome = run_command(words);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("drawn without times"));
  EXPECT_THAT(content_of(scratch_ / "model.svg"), HasSubstr("Lambda"));
  words.insert(words.end(), {"--color", "measured"});
  EXPECT_THAT(refusal(words), HasSubstr("--replace"));
}

TEST_F(Command, ChecksToAToleranceAndFindsTheFirstLayerThatDiverges) {
  Arrays inner = tensors_of_seven({"digit", "pool", "conv2", "relu1"}, {"--reference"});
  EXPECT_THAT(output_of({"check", digits, "-i", seven, "--expect", saved("right.npz", inner)}),
              HasSubstr("All agree"));

  for (NamedTensor& wrong : std::span(inner).first(3)) {
    for (float& value : wrong.tensor.values<float>()) value *= 1.01F;
  }
  Words words{"check", digits, "-i", seven, "--expect", saved("wrong.npz", inner)};
  EXPECT_THAT(output_of(words, 1), HasSubstr("first layer that diverges is \"conv2\" (Conv2D)"));
  const Json report = json_of(words, 1);
  EXPECT_EQ(report["first_divergence"], "conv2");
  EXPECT_NEAR(report["tensors"][1]["relative_error"], 0.01 / 1.01, 1e-5);
  words.insert(words.end(), {"--tolerance", "0.02"});
  output_of(words, 0);
}

TEST_F(Command, FindsThatANaNOrAnotherShapeDiffers) {
  Arrays outputs = tensors_of_seven({"digit"});
  outputs[0].tensor.values<float>()[3] = std::nanf("");
  EXPECT_THAT(output_of({"check", digits, "-i", seven, "--expect", saved("y.npy", outputs),
                         "--tolerance", "9"},
                        1),
              ContainsRegex("at .0, 3.: .*, expected nan"));
  EXPECT_THAT(
      output_of(
          {"check", digits, "-i", seven, "--expect", saved("y.npy", {{"", counting({2, 5})}})}, 1),
      HasSubstr("the shape is [1, 10], not [2, 5]"));
}

TEST_F(Command, TimesAModelThatHasNoWeights) {
  EXPECT_THAT(refusal({"bench", apart + "model.json"}), HasSubstr("fix it with --shape"));
  const Json report = json_of({"bench", apart + "model.json", "--shape", "?,9,7,3", "--runs", "7",
                               "--threads", "2", "--batch", "3", "--layers"});
  EXPECT_EQ(report["runs"], 7);
  EXPECT_EQ(report["threads"], 2);
  EXPECT_EQ(report["random_weights"], true);
  EXPECT_EQ(report["inputs"][0]["shape"][0], 3);
  EXPECT_GT(report["load_ms"], 0);
  EXPECT_GT(report["median_ms"], 0);
  EXPECT_GE(report["p99_ms"], report["median_ms"]);
  EXPECT_FALSE(report["layers"].empty());
  EXPECT_THAT(
      output_of({"bench", digits, "-i", seven, "--runs", "1", "--layers", "--precision", "fp16"}),
      AllOf(HasSubstr("Median"), HasSubstr("conv2"), Not(HasSubstr("random"))));
}

TEST_F(Command, ConvertReportsWhatItWroteAndChecked) {
  const Scratch scratch;
  const std::string file = scratch / "digits.onnx";
  EXPECT_THAT(output_of({"convert", digits, "-o", file, "--input", seven}),
              AllOf(HasSubstr("error "), HasSubstr("your inputs")));
  const Json report =
      json_of({"convert", digits, "--to", "Paddle", "-o", scratch / "digits", "--channels-first"});
  EXPECT_EQ(report["format"], "paddle");
  EXPECT_EQ(report["inputs"][0]["shape"], Json::parse("[null, 1, 8, 8]"));
  EXPECT_LT(report["checks"][0]["relative_error"], 1e-5);
  EXPECT_THAT(refusal({"convert", digits, "-o", scratch / "digits"}),
              HasSubstr("--to onnx or --to paddle"));
  const std::string other = scratch.write("other.keras", content_of(digits));
  EXPECT_THAT(refusal({"convert", digits, "--to", "onnx", "-o", other}),
              HasSubstr("would replace it"));
  EXPECT_EQ(content_of(other), content_of(digits));
  output_of({"convert", digits, "--to", "onnx", "-o", scratch.write("old", content_of(file))});
  EXPECT_THAT(refusal({"convert", file, "-o", file}), HasSubstr("will not write over it"));
  EXPECT_THAT(refusal({"convert", digits, "-o", file, "--metadata", "labels"}),
              HasSubstr("KEY=TEXT"));
}

}  // namespace
}  // namespace netlift
