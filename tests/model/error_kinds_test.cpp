// The kind that each sort of failure has when it reaches a caller of the public API.
#include <functional>

#include "support/cases.h"
#include "support/error_kinds.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

using enum ErrorKind;

// Returns the name, so that a failed expectation is readable.

void run_case(const Case& fixture, const SessionOptions& options = {}) {
  Session(Model::load(fixture.model, fixture.options), options).run(fixture.calls[0].inputs);
}

TEST(ErrorKinds, AFileThatCannotBeOpenedIsIo) {
  const Scratch scratch;
  const Case fixture = read_case("keras/k2-sequential-json");
  EXPECT_KIND(Model::load(scratch / "absent.onnx"), io);
  EXPECT_KIND(Model::load(fixture.model, {.weights = scratch / "absent.h5"}), io);
}

TEST(ErrorKinds, AFileThatIsNoModelIsABadModel) {
  const Scratch scratch;
  for (const char* content : {"", "words", "version https://git-lfs", "<html>", "PK\3\4 cut"}) {
    EXPECT_KIND(Model::load(scratch.write("model", content)), bad_model) << content;
  }
}

TEST(ErrorKinds, ATruncatedFileOfEveryFormatIsABadModel) {
  for (const char* name :
       {"keras/k3-sequential-archive", "keras/k2-sequential-h5", "paddle2/protobuf-lstm",
        "paddle3/json-lstm", "tensorflow/checkpoint", "caffe2/nchw", "onnx/encoder"}) {
    const Case whole = read_case(name);
    const ModelFiles files = Model::load(whole.model, whole.options).read_files();
    for (const auto& [file, content] : files.contents) {
      ModelFiles cut = files;
      cut.contents[file].bytes = content.bytes.first(content.bytes.size() / 2);
      EXPECT_KIND(Model::from_files(cut), bad_model) << name << ": " << file;
    }
  }
}

TEST(ErrorKinds, ALayerThatNetliftCannotComputeIsUnsupported) {
  const Model model = Model::load(read_case("keras-custom/k3-class-archive").model);
  EXPECT_KIND(Session{model}, unsupported);
  EXPECT_KIND(Session(model, {.reference = true}), unsupported);
}

TEST(ErrorKinds, AWrongInputIsBadInput) {
  const Model model = Model::load(read_case("onnx/residual").model);
  for (const bool reference : {false, true}) {
    Session session(model, {.threads = 1, .reference = reference});
    EXPECT_KIND(session.run(counting({7})), bad_input);
    EXPECT_KIND(session.run({{"absent", counting({7})}}), bad_input);
  }
}

TEST(ErrorKinds, AnOptionThatDoesNotSuitTheModelIsBadInput) {
  for (const char* name : {"keras/k3-sequential-archive", "paddle3/json-lstm",
                           "tensorflow/checkpoint", "caffe2/nchw", "onnx/residual"}) {
    SCOPED_TRACE(name);
    const Case fixture = read_case(name);
    const std::string input = fixture.calls[0].inputs[0].name;
    EXPECT_KIND(Model::load(fixture.model, {.outputs = {"absent"}}), bad_input);
    EXPECT_KIND(Model::load(fixture.model, {.shapes = {{input, {-5}}}}), bad_input);
  }
  EXPECT_KIND(Limits().set("absent", 1), bad_input);
}

TEST(ErrorKinds, ExceedingALimitIsLimitInALoadAndInARun) {
  const auto limited = [](const std::string& name, const Limits& limits) {
    Case fixture = read_case(name);
    fixture.options.limits = limits;
    return fixture;
  };
  for (const char* name : {"keras/k3-sequential-archive", "paddle3/json-lstm",
                           "tensorflow/checkpoint", "caffe2/nchw", "onnx/residual"}) {
    EXPECT_KIND(run_case(limited(name, {.nodes = 2})), limit) << name;
    EXPECT_KIND(run_case(limited(name, {.tensor = 8})), limit) << name;
    EXPECT_KIND(run_case(limited(name, {.memory = 8})), limit) << name;
  }
  EXPECT_KIND(run_case(limited("keras/k3-sequential-archive", {.file = 1000})), limit);
  for (const bool reference : {false, true}) {
    EXPECT_KIND(run_case(limited("onnx/loop", {.rounds = 1}), {.reference = reference}), limit);
  }
}

}  // namespace
}  // namespace netlift::test
