#include "netlift/c.h"

#include "support/allocations.h"
#include "support/cases.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift {
namespace {

using namespace test;
using ::testing::HasSubstr;

// Empty if the call succeeded.
std::string message_of(netlift_error* error) {
  std::string message = netlift_error_message(error);
  netlift_error_free(error);
  return message;
}

class CApi : public ::testing::Test {
 protected:
  CApi() { EXPECT_EQ(message_of(netlift_options_new(&options_)), ""); }
  ~CApi() override {
    netlift_model_free(model_);
    netlift_session_free(session_);
    netlift_options_free(options_);
  }

  void open(const std::string& name) {
    case_ = read_case(name);
    ASSERT_EQ(message_of(netlift_model_load(case_.model.c_str(), options_, &model_)), "");
    ASSERT_EQ(message_of(netlift_session_new(model_, 1, &session_)), "");
  }

  static std::vector<netlift_tensor> floats_for_c(std::vector<NamedTensor>& tensors) {
    std::vector<netlift_tensor> views;
    for (auto& [name, tensor] : tensors) {
      views.push_back({name.c_str(), NETLIFT_FLOAT32, tensor.rank(), tensor.shape().data(),
                       tensor.values<float>().data()});
    }
    return views;
  }

  void expect_outputs(RecordedRun& call) const {
    const std::vector<netlift_tensor> inputs = floats_for_c(call.inputs);
    const netlift_tensor* output = nullptr;
    ASSERT_EQ(message_of(netlift_session_run(session_, inputs.data(), inputs.size(), &output)), "");
    for (const auto& [name, expected] : call.outputs) {
      EXPECT_EQ(output->name, name);
      ASSERT_EQ(output->dtype, NETLIFT_FLOAT32);
      const Sizes shape(output->shape, output->shape + output->rank);
      EXPECT_TRUE(
          agrees(Tensor::view(DType::float32, shape, output->data), expected, case_.tolerance));
      ++output;
    }
  }

  Case case_{};
  netlift_options* options_ = nullptr;
  netlift_model* model_ = nullptr;
  netlift_session* session_ = nullptr;
};

TEST_F(CApi, StreamsAndResetsAfterTheModelIsFreed) {
  open("keras-stateful/k3-stream");
  netlift_model_free(std::exchange(model_, nullptr));
  for (RecordedRun& call : case_.calls) {
    EXPECT_EQ(message_of(call.follows_reset ? netlift_session_reset(session_) : nullptr), "");
    expect_outputs(call);
  }
}

TEST_F(CApi, RunsIntoBuffersAndAllocatesNothingOnARepeat) {
  open("onnx/residual");
  const std::vector<netlift_tensor> inputs = floats_for_c(case_.calls[0].inputs);
  std::vector<NamedTensor> results = case_.calls[0].outputs;
  for (auto& [name, tensor] : results) tensor = Tensor(DType::float32, tensor.shape());
  const std::vector<netlift_tensor> buffers = floats_for_c(results);
  const auto run_both_ways = [&] {
    const netlift_tensor* outputs = nullptr;
    EXPECT_EQ(netlift_session_run(session_, inputs.data(), inputs.size(), &outputs), nullptr);
    EXPECT_EQ(netlift_session_run_into(session_, inputs.data(), inputs.size(), buffers.data(),
                                       buffers.size()),
              nullptr);
  };
  run_both_ways();
  EXPECT_EQ(allocations_in(run_both_ways), 0);
  EXPECT_TRUE(agrees(results[0].tensor, case_.calls[0].outputs[0].tensor, case_.tolerance));
}

TEST_F(CApi, AppliesOptionsAndDescribesTheModel) {
  const Sizes shape{3, 6, 4};
  EXPECT_EQ(message_of(netlift_options_set_shape(options_, nullptr, shape.data(), 3)), "");
  EXPECT_EQ(message_of(netlift_options_replace(options_, "affine", "x[:, 0]")), "");
  EXPECT_EQ(message_of(netlift_options_add_output(options_, "affine")), "");
  EXPECT_EQ(message_of(netlift_options_set_precision(options_, "fp16")), "");
  EXPECT_THAT(message_of(netlift_options_set_precision(options_, "int8")), HasSubstr("fp32 or"));
  open("keras-custom/k3-class-h5");
  std::size_t count = 0;
  EXPECT_EQ(netlift_model_inputs(model_, &count)->rank, 3);
  const netlift_tensor* output = netlift_model_outputs(model_, &count);
  ASSERT_EQ(count, 1);
  EXPECT_STREQ(output->name, "affine");
  EXPECT_EQ(Sizes(output->shape, output->shape + output->rank), (Sizes{3, 5}));
  const char* json = nullptr;
  EXPECT_EQ(message_of(netlift_model_json(model_, &json)), "");
  EXPECT_THAT(json, HasSubstr(R"("format":"keras")"));
}

TEST_F(CApi, TakesTheKerasVersionAndBackend) {
  EXPECT_EQ(message_of(netlift_options_set_keras_version(options_, "2.1.6")), "");
  EXPECT_EQ(message_of(netlift_options_set_keras_backend(options_, "theano")), "");
  open("keras/k2-sequential-h5");
  const char* json = nullptr;
  EXPECT_EQ(message_of(netlift_model_json(model_, &json)), "");
  EXPECT_THAT(json, HasSubstr("Keras 2.1.6 on Theano"));
}

TEST_F(CApi, LoadsFromMemory) {
  case_ = read_case("keras/k3-sequential-json");
  const std::string config = content_of(case_.model);
  const std::string weights = content_of(case_.options.weights);
  const std::vector<netlift_file> files{{"a", config.data(), config.size()},
                                        {"b", weights.data(), weights.size()}};
  EXPECT_EQ(message_of(netlift_options_set_weights(options_, "b")), "");
  ASSERT_EQ(message_of(netlift_model_from_files(files.data(), 2, nullptr, options_, &model_)), "");
  ASSERT_EQ(message_of(netlift_session_new(model_, 0, &session_)), "");
  expect_outputs(case_.calls[0]);
}

TEST_F(CApi, GivesEachErrorItsKind) {
  const auto kind_of = [](netlift_error* error) {
    const std::int32_t kind = netlift_error_kind(error);
    netlift_error_free(error);
    return kind;
  };
  const netlift_file junk{"model", "junk", 4};
  EXPECT_EQ(kind_of(netlift_model_from_files(&junk, 1, nullptr, nullptr, &model_)),
            NETLIFT_ERROR_BAD_MODEL);
  EXPECT_EQ(kind_of(netlift_model_load("no such", nullptr, &model_)), NETLIFT_ERROR_IO);
  EXPECT_EQ(kind_of(netlift_session_reset(nullptr)), NETLIFT_ERROR_BAD_INPUT);
  case_ = read_case("keras-custom/k3-class-h5");
  EXPECT_EQ(kind_of(netlift_options_set_limit(options_, "nodes", 1)), NETLIFT_OK);
  EXPECT_EQ(kind_of(netlift_model_load(case_.model.c_str(), options_, &model_)),
            NETLIFT_ERROR_LIMIT);
  EXPECT_EQ(kind_of(netlift_model_load(case_.model.c_str(), nullptr, &model_)), NETLIFT_OK);
  EXPECT_EQ(kind_of(netlift_session_new(model_, 1, &session_)), NETLIFT_ERROR_UNSUPPORTED);
}

TEST_F(CApi, NamesAnOptionByItsSetterAndLeavesCppsSpellingAlone) {
  case_ = read_case("keras-custom/k3-class-h5");
  ASSERT_EQ(message_of(netlift_model_load(case_.model.c_str(), nullptr, &model_)), "");
  EXPECT_THAT(message_of(netlift_session_new(model_, 1, &session_)),
              HasSubstr(R"(netlift_options_replace(options, "affine", "EXPRESSION"))"));
  const char* json = nullptr;
  EXPECT_EQ(message_of(netlift_model_json(model_, &json)), "");
  EXPECT_THAT(json, HasSubstr("netlift_options_replace"));
  EXPECT_THAT(Model::load(case_.model).unsupported()[0], HasSubstr("options.replacements"));

  netlift_model* other = nullptr;
  EXPECT_EQ(message_of(netlift_options_set_limit(options_, "nodes", 1)), "");
  EXPECT_THAT(message_of(netlift_model_load(case_.model.c_str(), options_, &other)),
              HasSubstr(R"(netlift_options_set_limit(options, "nodes", N))"));
}

TEST_F(CApi, ReturnsAnErrorForEachBadArgument) {
  open("onnx/residual");
  netlift_model* other = model_;
  EXPECT_THAT(message_of(netlift_model_load("no such", nullptr, &other)), HasSubstr("cannot open"));
  EXPECT_EQ(other, nullptr);
  EXPECT_THAT(message_of(netlift_model_load(nullptr, nullptr, &other)), HasSubstr("NULL"));
  EXPECT_THAT(message_of(netlift_session_new(model_, 1, nullptr)), HasSubstr("NULL"));
  EXPECT_THAT(message_of(netlift_session_reset(nullptr)), HasSubstr("NULL"));

  const auto refusal = [&](void (*spoil)(netlift_tensor&), std::size_t count = 1) {
    netlift_tensor input = floats_for_c(case_.calls[0].inputs)[0];
    spoil(input);
    const netlift_tensor* outputs = nullptr;
    return message_of(netlift_session_run(session_, &input, count, &outputs));
  };
  EXPECT_THAT(refusal([](netlift_tensor&) {}, 0), HasSubstr("has 1 input(s) but was given 0"));
  EXPECT_THAT(refusal([](netlift_tensor& x) { x.name = "y"; }), HasSubstr("is named \"y\""));
  EXPECT_THAT(refusal([](netlift_tensor& x) { x.dtype = 0; }), HasSubstr("no dtype has"));
  EXPECT_THAT(refusal([](netlift_tensor& x) { x.rank = -1; }), HasSubstr("0 to 12 axes"));
  EXPECT_THAT(refusal([](netlift_tensor& x) { x.rank = 1; }), HasSubstr("must have the shape"));
  EXPECT_THAT(refusal([](netlift_tensor& x) { x.shape = nullptr; }), HasSubstr("NULL"));
  EXPECT_THAT(refusal([](netlift_tensor& x) { x.data = nullptr; }), HasSubstr("data is NULL"));
  EXPECT_THAT(refusal([](netlift_tensor& x) { x.data = static_cast<char*>(x.data) + 1; }),
              HasSubstr("not aligned"));
  expect_outputs(case_.calls[0]);
}

TEST_F(CApi, FeedsAnOutputBack) {
  const Scratch scratch;
  const std::string path = scratch.write("total.onnx", R"(ir_version: 8 opset_import { version: 17 }
    graph {
      input { name: 'x' type { tensor_type { elem_type: 1 shape { dim { dim_value: 1 } } } } }
      input { name: 'total' type { tensor_type { elem_type: 1 shape { dim { dim_value: 1 } } } } }
      output { name: 'next' }
      node { op_type: 'Add' input: ['total', 'x'] output: 'next' }
    })");
  ASSERT_EQ(message_of(netlift_model_load(path.c_str(), nullptr, &model_)), "");
  const char* input = "total";
  const char* output = "next";
  netlift_model* stateful = nullptr;
  EXPECT_THAT(message_of(netlift_model_with_feedback(model_, &input, nullptr, 1, &stateful)),
              HasSubstr("NULL"));
  ASSERT_EQ(message_of(netlift_model_with_feedback(model_, &input, &output, 1, &stateful)), "");
  EXPECT_EQ(message_of(netlift_session_new(stateful, 1, &session_)), "");
  netlift_model_free(stateful);
  for (const float total : {2.0F, 4.0F}) {
    RecordedRun run{{{"x", floats({1}, {2})}}, {{"next", floats({1}, {total})}}};
    expect_outputs(run);
  }
}

}  // namespace
}  // namespace netlift
