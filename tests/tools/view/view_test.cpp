#include "netlift/view.h"

#include <cmath>
#include <numeric>

#include "support/tensors.h"
#include "tools/view/diagram.h"
#include "tools/view/layout.h"

namespace netlift::viewer {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

Model dense_named(const std::string& name) {
  const std::string json = R"({"class_name": "Sequential", "keras_version": "2.15.0", "config":
      {"name": "s", "layers": [{"class_name": "Dense", "config": {"name": ")" +
                           name + R"(", "batch_input_shape": [null, 300], "units": 7}}]}})";
  return Model::from_bytes(std::as_bytes(std::span(json)));
}

TEST(Statistics, AreOfTheFiniteValues) {
  const Statistics found = statistics_of(test::floats({6}, {-1, 0, 0, 5, NAN, INFINITY}));
  EXPECT_EQ(found.least, -1);
  EXPECT_EQ(found.most, 5);
  EXPECT_EQ(found.mean, 1);
  EXPECT_DOUBLE_EQ(found.deviation, std::sqrt(5.5));
  EXPECT_EQ(found.zeros, 2);
  EXPECT_EQ(found.not_finite, 2);
  EXPECT_EQ(found.histogram[5], 2);
  EXPECT_EQ(std::accumulate(found.histogram.begin(), found.histogram.end(), std::int64_t{0}), 4);
}

TEST(Layout, PutsAReaderBelowWhatItReadsAndJoinsThem) {
  const std::vector<Point> sizes{{100, 40}, {60, 40}, {200, 40}};
  const Layout layout = lay_out(sizes, std::vector<Arrow>{{0, 0, 1}, {0, 0, 2}, {2, 0, 2}});
  EXPECT_GT(layout.boxes[1].y, layout.boxes[0].y + 40);
  EXPECT_GT(std::abs(layout.boxes[1].x - layout.boxes[2].x), 130);
  EXPECT_NEAR(layout.arrows[0].front().y, layout.boxes[0].y + 20, 2);
  EXPECT_NEAR(layout.arrows[0].back().y, layout.boxes[1].y - 20, 2);
}

TEST(View, ShowsShapesAndCosts) {
  const Model model = dense_named("d");
  const std::string svg = view(model, {.format = ViewFormat::svg, .color = ViewColor::macs});
  EXPECT_THAT(svg, HasSubstr(">?×300<"));
  EXPECT_THAT(svg, HasSubstr(">2.10k<"));
  EXPECT_THAT(view(model, {ViewFormat::svg, true, {}, {{"d", "Dense", {}, 0.25}}}),
              HasSubstr(">250 µs<"));
  EXPECT_REFUSED(view(model, {.color = ViewColor::predicted}), "add options.predicted");
}

TEST(View, ThePageSpellsOptionsAsItsFrontEndDoes) {
  const std::string page = view(dense_named("d"));
  EXPECT_THAT(page, HasSubstr("options.measured"));
  EXPECT_THAT(page, HasSubstr("see options.weights"));
  EXPECT_THAT(page, Not(HasSubstr("--measure")));
}

TEST(View, KeepsNamesAsText) {
  for (const ViewFormat format : {ViewFormat::html, ViewFormat::svg}) {
    const std::string content = view(dense_named("</script><u>&"), {format});
    EXPECT_THAT(content, HasSubstr("&lt;/script&gt;&lt;u&gt;&amp;"));
    EXPECT_THAT(content, Not(HasSubstr("<u>")));
  }
}

TEST(View, JoinsEveryOutputAndShowsConstantsAsWeights) {
  const Model model = Model::load(NETLIFT_FIXTURES "/tensorflow/normalization/model.pb");
  for (const Model& shown : {model, model.simplified()}) {
    const Diagram diagram = build_diagram(shown, {});
    std::size_t weights = 0;
    for (std::size_t index = 0; index < diagram.boxes.size(); ++index) {
      const Box& box = diagram.boxes[index];
      EXPECT_EQ(std::ranges::count(diagram.arrows, index, &Arrow::to) == 0, box.type == "Input")
          << box.name;
      weights += box.weights.size();
    }
    EXPECT_GT(weights, 0);
  }
}

TEST(View, MarksWhatBlocksARun) {
  const Model model = Model::load(NETLIFT_FIXTURES "/keras-custom/k2-lambda-h5/model.h5");
  for (const Box& box : build_diagram(model, {}).boxes) {
    EXPECT_EQ(box.blocker.empty(), box.type != "Lambda") << box.name;
  }
}

}  // namespace
}  // namespace netlift::viewer
