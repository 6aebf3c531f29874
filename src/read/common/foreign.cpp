#include "read/common/foreign.h"

#include <algorithm>
#include <array>

#include "base/files/zip_archive.h"

namespace netlift::files {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t sample_size = 1 << 16;

// The start and the end of a file. The end matters because a zip lists its entries there, and a
// pickle may name the framework that wrote it only there.
struct Sample {
  std::string head;
  std::string tail;
  std::vector<std::string> zip_entries;

  bool has_at(std::size_t offset, std::string_view bytes) const {
    return offset <= head.size() && std::string_view(head).substr(offset).starts_with(bytes);
  }
  bool mentions(std::string_view bytes) const {
    return head.find(bytes) != std::string::npos || tail.find(bytes) != std::string::npos;
  }
  bool is_zip() const { return has_at(0, "PK\3\4"); }
  bool is_pickle() const {
    return head.size() > 2 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5;
  }
};

Sample sample_of(const Path& path) {
  Sample sample{path.peek(sample_size)};
  if (sample.head.size() == sample_size)
    sample.tail = path.peek(sample_size, path.size() - sample_size);
  if (sample.is_zip()) sample.zip_entries = ZipArchive(path).names();
  return sample;
}

bool is_pytorch(const Sample& file) {
  // Before version 1.6, torch.save began with a pickle of this number.
  constexpr std::string_view magic = "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
  return file.is_zip()
             ? file.mentions("/data.pkl")
             : file.is_pickle() && (file.mentions(magic) || file.mentions("torch._utils"));
}

// `paddle.save` adds this key to a layer's state, and the older fluid API names parameters like
// "fc_0.w_0".
bool is_paddle_pickle(const Sample& file) {
  return file.is_pickle() && (file.mentions("StructuredToParameterName@@") ||
                              file.mentions(".w_0") || file.mentions(".b_0"));
}

// A saved Paddle tensor starts with two version numbers and a count of LoD levels, all zero. Then
// come the length of a short protobuf message and that message, whose first field is the dtype.
bool is_paddle_record(const Sample& file) {
  return file.has_at(0, std::string(16, '\0')) && file.has_at(17, "\0\0\0\x08"sv);
}

bool is_numpy(const Sample& file) {
  const auto is_array = [](const std::string& name) { return name.ends_with(".npy"); };
  return file.has_at(0, "\x93NUMPY") ||
         (!file.zip_entries.empty() && std::ranges::all_of(file.zip_entries, is_array));
}

struct FileType {
  bool (*matches)(const Sample&);
  std::string_view description;
  ErrorKind error_kind = ErrorKind::bad_model;
};

constexpr std::array file_types{
    FileType{[](const Sample& file) { return file.has_at(4, "TFL3"); },
             "a TensorFlow Lite (TFLite) file, which netlift does not read; give it the Keras or "
             "TensorFlow model that the file was made from, or convert it with `python -m "
             "tf2onnx.convert --tflite FILE --output model.onnx`",
             ErrorKind::unsupported},
    FileType{
        is_pytorch,
        "a PyTorch pickle, which only Python can load; export the model with torch.onnx.export "
        "and give netlift the ONNX file",
        ErrorKind::unsupported},
    FileType{is_paddle_pickle,
             "a pickle of PaddlePaddle parameters (.pdparams), which holds only weights; export an "
             "inference model with paddle.jit.save, or with the export_model.py of PaddleOCR, "
             "PaddleClas or PaddleDetection"},
    FileType{
        [](const Sample& file) { return file.is_pickle(); },
        "a Python pickle, which only Python can load; export the model from its framework: with "
        "torch.onnx.export, with Keras's model.save or, for PaddlePaddle's .pdparams, with "
        "paddle.jit.save",
        ErrorKind::unsupported},
    FileType{
        is_paddle_record,
        "a PaddlePaddle parameter file, which holds only weights; open the program that belongs "
        "to it (.pdmodel, .json or __model__), or their folder"},
    FileType{
        [](const Sample& file) { return file.has_at(8, "{") && file.mentions("\"data_offsets\""); },
        "a safetensors file, which holds only weights; load them in their framework and export "
        "the model as ONNX"},
    FileType{is_numpy,
             "a NumPy file, which holds only arrays; it can be a model's input, but not the model"},
    FileType{[](const Sample& file) { return file.has_at(0, "GGUF"); },
             "a GGUF file, which netlift does not read; use the model's ONNX export",
             ErrorKind::unsupported},
    FileType{
        [](const Sample& file) { return file.has_at(0, "\x1f\x8b") || file.has_at(257, "ustar"); },
        "a tar or gzip archive; unpack it and open the model inside"},
};

FileType file_type_of(const Path& path) {
  const Sample sample = sample_of(path);
  for (const FileType& type : file_types) {
    if (type.matches(sample)) return type;
  }
  return {};
}

}  // namespace

std::string describe_foreign(const Path& path) {
  return std::string(file_type_of(path).description);
}

ErrorKind foreign_error_kind(const Path& path) { return file_type_of(path).error_kind; }

}  // namespace netlift::files
