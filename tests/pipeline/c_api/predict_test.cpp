#include <gmock/gmock.h>

#include <array>
#include <regex>
#include <set>
#include <utility>

#include "api/c/boundary.h"
#include "netlift/c_io.h"
#include "support/scratch.h"

namespace netlift {
namespace {

using test::content_of;
using ::testing::HasSubstr;

std::string in_checkout(const std::string& path) { return NETLIFT_FIXTURES "/../../" + path; }

// Empty if the call succeeded.
std::string message_of(netlift_error* error) {
  std::string message = netlift_error_message(error);
  netlift_error_free(error);
  return message;
}

class CPredict : public ::testing::Test {
 protected:
  CPredict() { EXPECT_EQ(message_of(netlift_predict_options_new(&options_)), ""); }
  ~CPredict() override {
    netlift_prediction_free(prediction_);
    netlift_predict_options_free(options_);
    netlift_session_free(session_);
  }

  void open(const std::string& path) {
    netlift_model* model = nullptr;
    EXPECT_EQ(message_of(netlift_model_load(in_checkout(path).c_str(), nullptr, &model)), "");
    EXPECT_EQ(message_of(netlift_session_new(model, 1, &session_)), "");
    netlift_model_free(model);
  }

  std::string predict(std::string_view content) {
    const netlift_source source{.path = "upload", .data = content.data(), .size = content.size()};
    return message_of(netlift_predict(session_, &source, 1, options_, &prediction_));
  }

  netlift_session* session_ = nullptr;
  netlift_predict_options* options_ = nullptr;
  netlift_prediction* prediction_ = nullptr;
};

TEST_F(CPredict, NamesTheBestClassesOfAPictureInMemory) {
  open("examples/demo/digits.keras");
  const std::string labels = in_checkout("examples/demo/labels.txt");
  EXPECT_EQ(message_of(netlift_predict_options_set(options_, "labels", labels.c_str())), "");
  ASSERT_EQ(predict(content_of(in_checkout("examples/demo/seven.png"))), "");
  netlift_session_free(std::exchange(session_, nullptr));

  std::array<netlift_class_score, 12> best{};
  std::size_t count = 0;
  ASSERT_EQ(message_of(netlift_prediction_top(prediction_, 0, best.data(), best.size(), &count)),
            "");
  EXPECT_EQ(count, 10);
  EXPECT_EQ(best[0].index, 7);
  EXPECT_STREQ(best[0].label, "seven");
  EXPECT_NEAR(best[0].score, 0.9998, 1e-4);
  EXPECT_THAT(netlift_prediction_note(prediction_, 0), HasSubstr("upload: 8x8 grey"));
  EXPECT_EQ(netlift_prediction_note(prediction_, 1), nullptr);
  EXPECT_THAT(message_of(netlift_prediction_top(prediction_, 1, best.data(), 1, &count)),
              HasSubstr("no row 1"));
  EXPECT_EQ(count, 0);
}

TEST_F(CPredict, GivesARowAndAnIdForEachRowOfATable) {
  open("tests/fixtures/released/6d81564/trained.onnx");
  ASSERT_EQ(predict("id,visits,age,spend\na,0,0,0\nb,0.5,-1.25,2\n"), "");
  std::size_t count = 0;
  const netlift_tensor* output = netlift_prediction_outputs(prediction_, &count);
  ASSERT_EQ(count, 1);
  ASSERT_EQ(output->shape[0], 2);
  // As in scored.csv beside the model.
  EXPECT_NEAR(static_cast<const float*>(output->data)[2], 0.8811723, 1e-6);
  EXPECT_STREQ(netlift_prediction_id(prediction_, 1, 0), "b");
  EXPECT_EQ(netlift_prediction_id(prediction_, 2, 0), nullptr);
  EXPECT_EQ(netlift_prediction_id(prediction_, 0, 1), nullptr);
}

TEST_F(CPredict, ReturnsAnErrorForEachBadArgument) {
  open("examples/demo/digits.keras");
  EXPECT_THAT(message_of(netlift_predict_file(nullptr, "a", nullptr, &prediction_)),
              HasSubstr("NULL"));
  EXPECT_THAT(message_of(netlift_predict_file(session_, nullptr, nullptr, &prediction_)),
              HasSubstr("NULL"));
  EXPECT_NE(message_of(netlift_predict(session_, nullptr, 0, nullptr, &prediction_)), "");
  EXPECT_THAT(message_of(netlift_predict_options_set(options_, "label", "a")),
              HasSubstr("did you mean \"labels\""));
  EXPECT_THAT(predict("2019,2020\n1,2\n"),
              HasSubstr(R"(netlift_predict_options_set(options, "header", "yes"))"));
  EXPECT_EQ(prediction_, nullptr);
}

// The names in the calls of `option` under these folders of src/.
std::set<std::string> options_named_in(std::initializer_list<std::string> folders) {
  const std::regex call(R"re(^option\(\s*"(\w+)")re");
  std::set<std::string> names;
  for (const std::string& folder : folders) {
    for (const auto& file :
         std::filesystem::recursive_directory_iterator(in_checkout("src/" + folder))) {
      const std::string code = file.is_regular_file() ? content_of(file) : "";
      for (auto at = code.find("option("); at != code.npos; at = code.find("option(", at + 1)) {
        const std::string rest = code.substr(at, 100);
        if (std::smatch match; std::regex_search(rest, match, call)) names.insert(match[1]);
      }
    }
  }
  return names;
}

TEST_F(CPredict, EachOptionThatAMessageCanNameHasASetter) {
  const std::string header = content_of(in_checkout("include/netlift/c.h"));
  // C reaches neither the writers nor the tools.
  std::set<std::string> names =
      options_named_in({"base", "tensor", "graph", "ops", "compose", "read", "model", "io",
                        "pipeline/common", "pipeline/predict"});
  EXPECT_THAT(names, ::testing::IsSupersetOf({"shapes", "preprocess"}));
  // Only comparing two results takes a tolerance.
  names.erase("tolerance");
  // A source of data is a struct of its own.
  names.erase("source");
  for (const std::string& name : names) {
    const std::string call = c::spell_as_call({name});
    if (call.starts_with("netlift_predict_options_set(")) {
      EXPECT_EQ(message_of(netlift_predict_options_set(options_, name.c_str(), "")), "");
    } else {
      EXPECT_THAT(header, HasSubstr(call + '('));
    }
  }
}

}  // namespace
}  // namespace netlift
