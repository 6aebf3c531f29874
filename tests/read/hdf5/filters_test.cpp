#include <array>
#include <cstring>

#include "base/fail.h"
#include "read/hdf5/file.h"
#include "read/hdf5/filters.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

std::string repacked(const std::string& compression) {
  return content_of(text(NETLIFT_FIXTURES "/keras-repacked/sequential-", compression, "/model.h5"));
}

std::optional<std::string> from_lzf(const std::vector<std::uint8_t>& packed, std::size_t room) {
  std::vector<std::uint8_t> output(room);
  const std::optional<std::size_t> size = hdf5::unpack_lzf(packed, output);
  if (!size) return std::nullopt;
  return std::string(output.data(), output.data() + *size);
}

TEST(Compression, ReadsWhatH5pyCompressed) {
  std::vector<float> squares(3000);
  for (std::size_t index = 0; index < squares.size(); ++index) {
    squares[index] = static_cast<float>(index * index % 251);
  }
  for (const char* compression : {"gzip", "szip", "lzf"}) {
    SCOPED_TRACE(compression);
    const std::string file = repacked(compression);
    const auto arrays =
        hdf5::read(files::FileRange(FileContent{std::as_bytes(std::span(file))})).arrays;
    EXPECT_TRUE(std::ranges::equal(arrays.at("squares").tensor().values<float>(), squares));
    EXPECT_EQ(std::ranges::count(arrays.at("zeros").tensor().values<float>(), 0.0F), 32768);
  }
}

TEST(Compression, RefusesSzipSettingsThatWouldOverrunItsDecoder) {
  // szip's parameters: option flags, pixels per block, bits per pixel and pixels per scanline.
  using Settings = std::array<std::uint32_t, 4>;
  for (const Settings& settings : std::vector<Settings>{{169, 8, 32, 0},
                                                        {169, 8, 32, 1U << 30U},
                                                        {169, 0, 32, 72},
                                                        {169, 1, 32, 72},
                                                        {169, 34, 32, 72},
                                                        {169, 8, 0, 72},
                                                        {169, 8, 33, 72}}) {
    std::string file = repacked("szip");
    // In the file they follow the filter's name, which is padded to 8 bytes.
    std::memcpy(&file[file.find("szip") + 8], settings.data(), sizeof(settings));
    EXPECT_REFUSED(hdf5::read(files::FileRange(FileContent{std::as_bytes(std::span(file))})),
                   "compression settings");
  }
}

TEST(Compression, AnLzfRepeatMayOverlapItself) {
  EXPECT_EQ(from_lzf({1, 'a', 'b', 0x20, 1}, 5), "ababa");
  EXPECT_EQ(from_lzf({0, 'a', 0xe0, 255, 0}, 300), std::string(265, 'a'));
}

TEST(Compression, DamagedLzfStaysInsideBothBuffers) {
  EXPECT_EQ(from_lzf({1, 'a'}, 9), std::nullopt);
  EXPECT_EQ(from_lzf({0, 'a', 0x20}, 9), std::nullopt);
  EXPECT_EQ(from_lzf({0, 'a', 0xe0, 0}, 99), std::nullopt);
  EXPECT_EQ(from_lzf({0, 'a', 0x20, 1}, 9), std::nullopt);
  EXPECT_EQ(from_lzf({1, 'a', 'b'}, 1), std::nullopt);
  EXPECT_EQ(from_lzf({0, 'a', 0x20, 0}, 3), std::nullopt);
}

}  // namespace
}  // namespace netlift::test
