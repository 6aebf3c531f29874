// jpeglib.h needs FILE declared before it, and jerror.h needs jpeglib.h.
#include <cstdio>

#include <jpeglib.h>

#include <jerror.h>

#include <array>
#include <csetjmp>

#include "base/fail.h"
#include "io/pictures/picture.h"

namespace netlift::io {
namespace {

// A progressive JPEG has about ten scans. Each costs a pass over the whole picture, however few
// bytes it takes, so a small file with thousands of them would take minutes to decode.
constexpr int max_scans = 500;

// As in Pillow, CMYK values are assumed to be stored inverted, which is how Adobe writes them.
Tensor rgb_of_cmyk(const Tensor& inks) {
  Tensor colours = Tensor::uninitialized(DType::uint8, {inks.shape()[0], inks.shape()[1], 3});
  const auto source = inks.values<std::uint8_t>();
  const auto target = colours.values<std::uint8_t>();
  for (std::size_t index = 0; index < target.size(); ++index) {
    const std::size_t pixel = index / 3 * 4;
    target[index] = (source[pixel + index % 3] * source[pixel + 3] + 127) / 255;
  }
  return colours;
}

class JpegDecoder {
 public:
  JpegDecoder() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
    progress_.progress_monitor = on_progress;
  }
  JpegDecoder(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&jpeg_); }

  Picture decode(std::string_view content) {
    guarded([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_.progress = &progress_;
      jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(content.data()), content.size());
      jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xFFFF);
      jpeg_read_header(&jpeg_, TRUE);
    });
    check_picture_size(jpeg_.image_height, jpeg_.image_width);
    require(jpeg_.out_color_space != JCS_UNKNOWN, "the JPEG has ", jpeg_.num_components,
            " components, and so is not grey, RGB or CMYK");
    guarded([&] { jpeg_start_decompress(&jpeg_); });

    Tensor pixels = Tensor::uninitialized(
        DType::uint8, {jpeg_.output_height, jpeg_.output_width, jpeg_.output_components});
    const auto samples = pixels.values<std::uint8_t>();
    guarded([&] {
      while (jpeg_.output_scanline < jpeg_.output_height) {
        JSAMPROW row = &samples[samples.size() / jpeg_.output_height * jpeg_.output_scanline];
        jpeg_read_scanlines(&jpeg_, &row, 1);
      }
    });
    return apply_exif_orientation(jpeg_.out_color_space == JCS_CMYK ? rgb_of_cmyk(pixels) : pixels,
                                  exif());
  }

 private:
  // libjpeg reports an error by a long jump, so `step` must hold nothing that has a destructor.
  template <class Step>
  void guarded(const Step& step) {
    if (setjmp(jump_) != 0) fail("cannot decode the JPEG: ", message_.data());
    step();
  }

  std::string_view exif() const {
    constexpr std::string_view label("Exif\0\0", 6);
    for (auto* marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (data.starts_with(label)) return data.substr(label.size());
    }
    return {};
  }

  static JpegDecoder& self(j_common_ptr jpeg) {
    return *static_cast<JpegDecoder*>(jpeg->client_data);
  }

  static void on_error(j_common_ptr jpeg) {
    jpeg->err->format_message(jpeg, self(jpeg).message_.data());
    std::longjmp(self(jpeg).jump_, 1);
  }

  // After these warnings libjpeg would carry on, and invent the pixels that it lacks.
  static void on_message(j_common_ptr jpeg, int /*level*/) {
    const int code = jpeg->err->msg_code;
    if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
        code == JWRN_MUST_RESYNC) {
      on_error(jpeg);
    }
  }

  static void on_progress(j_common_ptr jpeg) {
    JpegDecoder& decoder = self(jpeg);
    if (decoder.jpeg_.input_scan_number <= max_scans) return;
    std::snprintf(decoder.message_.data(), decoder.message_.size(),
                  "it has more than the limit of %d scans", max_scans);
    std::longjmp(decoder.jump_, 1);
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf jump_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
};

}  // namespace

bool is_jpeg(std::string_view content) { return content.starts_with("\xFF\xD8\xFF"); }

Picture decode_jpeg(std::string_view content) { return JpegDecoder().decode(content); }

}  // namespace netlift::io
