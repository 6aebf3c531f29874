#include <png.h>

#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstring>

#include "base/fail.h"
#include "io/pictures/picture.h"

namespace netlift::io {
namespace {

class PngDecoder {
 public:
  explicit PngDecoder(std::string_view content)
      : rest_(content),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning)),
        info_(png_create_info_struct(png_)) {}
  PngDecoder(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Picture decode() {
    require(info_ != nullptr, "libpng could not start");
    guarded([&] {
      png_set_read_fn(png_, this, on_read);
      png_read_info(png_, info_);
    });
    const std::int64_t height = png_get_image_height(png_, info_);
    const std::int64_t width = png_get_image_width(png_, info_);
    check_picture_size(height, width);
    guarded([&] {
      png_set_expand(png_);
      png_set_swap(png_);
      png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });

    const DType dtype = png_get_bit_depth(png_, info_) == 16 ? DType::uint16 : DType::uint8;
    Tensor pixels = Tensor::uninitialized(dtype, {height, width, png_get_channels(png_, info_)});
    std::vector<png_bytep> rows(height);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row] = reinterpret_cast<png_bytep>(&pixels.bytes()[row * png_get_rowbytes(png_, info_)]);
    }
    guarded([&] {
      png_read_image(png_, rows.data());
      png_read_end(png_, info_);
    });

    png_uint_32 exif_size = 0;
    png_bytep exif = nullptr;
    png_get_eXIf_1(png_, info_, &exif_size, &exif);
    return apply_exif_orientation(pixels, {reinterpret_cast<const char*>(exif), exif_size});
  }

 private:
  // libpng reports an error by a long jump, so `step` must hold nothing that has a destructor.
  template <class Step>
  void guarded(const Step& step) {
    if (setjmp(png_jmpbuf(png_)) != 0) fail("the PNG is damaged: ", message_.data());
    step();
  }

  static void on_error(png_structp png, png_const_charp message) {
    auto& copy = static_cast<PngDecoder*>(png_get_error_ptr(png))->message_;
    std::snprintf(copy.data(), copy.size(), "%s", message);
    png_longjmp(png, 1);
  }

  static void on_warning(png_structp, png_const_charp) {}

  static void on_read(png_structp png, png_bytep target, std::size_t count) {
    std::string_view& rest = static_cast<PngDecoder*>(png_get_io_ptr(png))->rest_;
    if (count > rest.size()) png_error(png, "the file is cut short");
    std::memcpy(target, rest.data(), count);
    rest.remove_prefix(count);
  }

  std::array<char, 256> message_{};
  std::string_view rest_;
  png_structp png_;
  png_infop info_;
};

}  // namespace

bool is_png(std::string_view content) { return content.starts_with("\x89PNG\r\n\x1a\n"); }

Picture decode_png(std::string_view content) { return PngDecoder(content).decode(); }

std::string encode_png(const Picture& picture) {
  constexpr std::array<png_uint_32, 5> formats{0, PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB,
                                               PNG_FORMAT_RGBA};
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(picture.width()),
                  .height = static_cast<png_uint_32>(picture.height()),
                  .format = formats.at(picture.channels())};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string content(size, '\0');
  const bool is_written =
      png_image_write_to_memory(&image, content.data(), &size, 0,
                                picture.pixels.values<std::uint8_t>().data(), 0, nullptr) != 0;
  require(is_written, "libpng cannot write the picture: ", image.message);
  content.resize(size);
  return content;
}

}  // namespace netlift::io
