#include <numeric>

#include "io/load.h"
#include "io/pictures/input.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::io {
namespace {

using namespace test;
using ::testing::ElementsAre;

const std::string pictures = NETLIFT_SAMPLES "/";

std::vector<NamedTensor> arrays_in(const std::string& name) {
  auto arrays = std::get<std::vector<NamedTensor>>(load(pictures + name));
  EXPECT_GE(arrays.size(), 12);
  return arrays;
}

Picture sample(const std::string& name) { return std::get<Picture>(load(pictures + name)); }

PictureInput fit(const Picture& picture, const Sizes& shape, const Normalization& how = {},
                 Resampling resampling = Resampling::bilinear,
                 std::optional<Background> background = {}) {
  return picture_to_input(picture, {"x", DType::float32, shape}, how, resampling, background);
}

// One row of two pixels.
const Picture pair{Tensor::of<std::uint8_t>({1, 2, 3}, {10, 20, 30, 40, 50, 60})};

TEST(Picture, DecodesTurnsAndConvertsAsPillowDoes) {
  for (const auto& [name, expected] : arrays_in("decoded.npz")) {
    const Picture picture = sample(name.substr(0, name.find(' ')));
    const Tensor actual = fit(picture, {-1, -1, -1, expected.shape()[3]}).tensor;
    EXPECT_TRUE(agrees(actual, expected.cast(DType::float32), 0)) << name;
  }
}

TEST(Picture, ResizesAsPillowDoes) {
  for (const auto& [name, expected] : arrays_in("resized.npz")) {
    const auto filter = static_cast<Resampling>(
        std::ranges::find(resampling_names, name.substr(0, name.find(' '))) -
        resampling_names.begin());
    const Picture picture = sample(name.ends_with("RGBA") ? "rgba.png" : "rgb.png");
    const Tensor actual = fit(picture, expected.shape(), {}, filter).tensor;
    EXPECT_TRUE(agrees(actual, expected.cast(DType::float32), 0)) << name;
  }
}

TEST(Picture, TakesPillowsPixelOfTwoThatAreEquallyNear) {
  for (const auto& [name, expected] : arrays_in("nearest.npz")) {
    Picture row{Tensor(DType::uint16, {1, std::stoi(name), 1})};
    const std::span<std::uint16_t> places = row.pixels.values<std::uint16_t>();
    std::iota(places.begin(), places.end(), 0);
    const TensorInfo input{"x", DType::uint16, std::vector<std::int64_t>{1, 1, expected.size(), 1}};
    const Tensor taken =
        picture_to_input(row, input, {}, Resampling::nearest).tensor.cast(DType::int32);
    EXPECT_TRUE(std::ranges::equal(taken.values<int>(), expected.values<int>())) << name;
  }
}

TEST(Picture, PreprocessesAsEveryKerasApplicationDoes) {
  Tensor whole = sample("rgb.png").pixels;
  const Picture first_two{Tensor::view(DType::uint8, {1, 2, 3}, whole.bytes().data())};
  for (const auto& [name, expected] : arrays_in("presets.npz")) {
    EXPECT_TRUE(agrees(fit(first_two, {1, 1, 2, 3}, preset_named(name)).tensor, expected)) << name;
  }
  EXPECT_REFUSED(preset_named("mobilnet_v2"), "did you mean \"mobilenet_v2\"?");
  EXPECT_REFUSED(preset_named("resnet18"), "no preprocessing preset");
}

TEST(Picture, ReadsInterlacedSixteenBitColour) {
  EXPECT_TRUE(agrees(fit(sample("interlaced.png"), {1, 7, 11, 3}).tensor,
                     fit(sample("rgb.png"), {1, 7, 11, 3}).tensor, 0));
}

TEST(Picture, KeepsSixteenBits) {
  EXPECT_TRUE(agrees(fit(sample("deep.png"), {1, 1, 4, 1}).tensor,
                     floats({1, 1, 4, 1}, {0, 1, 0x1234 / 257.0F, 255})));
  EXPECT_TRUE(agrees(
      picture_to_input(sample("deep.png"), {"x", DType::uint16, Sizes{1, 1, 4}}, {}, {}).tensor,
      floats({1, 1, 4}, {0, 257, 0x1234, 65535}).cast(DType::float64)));
}

TEST(Picture, TakesTheLayoutOfTheInput) {
  const std::vector<float> last{10, 20, 30, 40, 50, 60};
  const std::vector<float> first{10, 40, 20, 50, 30, 60};
  EXPECT_TRUE(agrees(fit(pair, {-1, 3, -1, -1}).tensor, floats({1, 3, 1, 2}, first)));
  EXPECT_TRUE(agrees(fit(pair, {3, 1, 2}).tensor, floats({3, 1, 2}, first)));
  EXPECT_TRUE(agrees(fit(pair, {-1, -1, 3}).tensor, floats({1, 2, 3}, last)));
  EXPECT_TRUE(agrees(fit(pair, {-1, -1, 1}).tensor, floats({1, 2, 1}, {18, 48})));
  EXPECT_TRUE(agrees(fit(pair, {-1, 6}).tensor, floats({1, 6}, last)));
  EXPECT_TRUE(agrees(fit(pair, {-1, 1, 2}).tensor, floats({1, 1, 2}, {18, 48})));
  EXPECT_TRUE(agrees(picture_to_input(pair, {"x"}, {}, {}).tensor, floats({1, 1, 2, 3}, last)));
  EXPECT_REFUSED(fit(pair, {-1, 5}), "a 2x1 picture cannot feed input \"x\"");
  EXPECT_REFUSED(fit(pair, {-1, 8, 8, 16}), "1, 3 or 4 channels");
  EXPECT_REFUSED(fit(pair, {1, 0, 2, 3}), "has no pixels");
}

TEST(Picture, KeepsItsProportionsWhereOneSideIsFree) {
  const Picture line{Tensor(DType::uint8, {20, 382, 1})};
  EXPECT_THAT(fit(line, {1, 3, 48, -1}).tensor.shape(), ElementsAre(1, 3, 48, 917));
  EXPECT_THAT(fit(line, {-1, -1, 100, 1}).tensor.shape(), ElementsAre(1, 5, 100, 1));
  EXPECT_THAT(fit(line, {-1, -1, 2}).tensor.shape(), ElementsAre(1, 1, 2));
}

TEST(Picture, IsPutOnABackgroundOrRefusedIfItIsDrawnInAlpha) {
  const auto on = [](const Picture& picture, std::optional<Background> background) {
    return fit(picture, {1, 1, 3, 1}, {}, {}, background).tensor;
  };
  const Picture ink{Tensor::of<std::uint8_t>({1, 3, 2}, {0, 0, 0, 51, 0, 255})};
  EXPECT_TRUE(agrees(on(ink, Background::white), floats({1, 1, 3, 1}, {255, 204, 0})));
  EXPECT_TRUE(agrees(on(ink, Background::none), floats({1, 1, 3, 1}, {0, 0, 0})));
  const Picture chalk{Tensor::of<std::uint16_t>({1, 3, 2}, {65535, 0, 65535, 65535, 65535, 0})};
  EXPECT_TRUE(agrees(on(chalk, Background::black), floats({1, 1, 3, 1}, {0, 255, 0})));
  const Picture dark_blue{
      Tensor::of<std::uint8_t>({1, 3, 4}, {0, 0, 0, 0, 0, 0, 160, 255, 0, 0, 0, 0})};
  for (const Picture& picture : {ink, chalk, dark_blue}) {
    EXPECT_REFUSED(on(picture, std::nullopt), "options.background = white");
  }
  EXPECT_NO_THROW(fit(dark_blue, {1, 1, 3, 3}));
  EXPECT_NO_THROW(fit(ink, {1, 1, 3, 4}));
}

TEST(Picture, AppliesTheMeanAndScaleInTheModelsChannelOrder) {
  EXPECT_TRUE(agrees(fit(pair, {1, 1, 2, 3}, {{30, 20, 0}, {0.5}, true}).tensor,
                     floats({1, 1, 2, 3}, {0, 0, 5, 15, 15, 20})));
  EXPECT_REFUSED(fit(pair, {1, 1, 2, 1}, preset_named("caffe")),
                 "is for 3 channels but the input has 1");
}

TEST(Picture, SaysWhatWasDone) {
  EXPECT_THAT(fit(sample("grey.png"), {-1, 3, 5, 6}, preset_named("vgg16")).steps,
              ElementsAre("11x7 grey", "converted to RGB", "resized to 6x5 (bilinear)",
                          "channels first", "RGB to BGR", "x - [103.939, 116.779, 123.68]"));
  EXPECT_THAT(
      fit(sample("turned6.jpg"), {-1, -1, -1, 3}).steps,
      ElementsAre("7x11 RGB (turned as its EXIF orientation asks)", "values left at 0..255"));
  const auto second_step = [](std::uint8_t alpha) {
    return fit({Tensor::of<std::uint8_t>({1, 2, 2}, {0, alpha, 200, 255})}, {1, 1, 2, 1}).steps[1];
  };
  EXPECT_EQ(second_step(0), "transparency dropped");
  EXPECT_EQ(second_step(255), "converted to grey");
  EXPECT_EQ(formula_of(preset_named("tf")), "(x - 127.5) / 127.5");
}

TEST(Picture, RefusesADeclaredSizePastTheLimit) {
  std::string jpeg = content_of(pictures + "rgb.jpg");
  jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, "\xEA\x60\xEA\x60");
  EXPECT_REFUSED(decode_jpeg(jpeg), "60000x60000, past the limit");
  EXPECT_REFUSED(fit(pair, {1, 60000, 60000, 3}), "past the limit");
}

TEST(Picture, IgnoresDamagedExif) {
  using namespace std::string_view_literals;
  for (const auto exif : {""sv, "MM"sv, "MM\0*\xFF\xFF\xFF\xFF"sv, "II*\0\10\0\0\0\xFF\xFF"sv}) {
    EXPECT_FALSE(apply_exif_orientation(pair.pixels, exif).was_reoriented);
  }
}

}  // namespace
}  // namespace netlift::io
