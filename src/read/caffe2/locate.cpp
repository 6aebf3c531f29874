#include "read/caffe2/locate.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/files/model_file.h"
#include "read/protobuf/peek.h"

namespace netlift::caffe2 {
namespace {

bool is_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// In an OperatorDef, fields 1 to 3 are strings, and field 4 is the op's type, which is one word.
bool is_op(std::string_view message) {
  for (const protobuf::Field& field : protobuf::leading_fields(message)) {
    if (!field.has_bytes || field.number > 4) return false;
    if (field.number == 4)
      return !field.bytes.empty() && std::ranges::all_of(field.bytes, is_letter);
  }
  return false;
}

bool is_binary_net(std::string_view start) {
  const std::vector<protobuf::Field> fields = protobuf::leading_fields(start);
  const std::size_t first_op =
      !fields.empty() && fields[0].number == 1 && fields[0].has_bytes ? 1 : 0;
  return first_op < fields.size() && fields[first_op].number == 2 && is_op(fields[first_op].bytes);
}

// Caffe's own prototxt starts with a name too, but has layers instead of ops.
bool is_text_net(std::string_view start) {
  const std::set<std::string_view> fields{
      "name",           "op", "type", "arg", "num_workers", "device_option", "external_input",
      "external_output"};
  if (!fields.contains(protobuf::first_text_field(start))) return false;
  for (std::size_t at = start.find("op"); at != start.npos; at = start.find("op", at + 1)) {
    const std::size_t next = start.find_first_not_of(" \t\r\n:", at + 2);
    const bool starts_word = at == 0 || !is_letter(start[at - 1]);
    if (starts_word && next != start.npos && start[next] == '{') return true;
  }
  return false;
}

std::string replaced(std::string name, std::string_view word, std::string_view by) {
  const std::size_t at = name.rfind(word);
  return at == std::string::npos ? "" : name.replace(at, word.size(), by);
}

}  // namespace

bool is_net(const files::Path& file) {
  if (!file.is_file()) return false;
  const std::string start = protobuf::start_of(file);
  return is_text_net(start) || is_binary_net(start);
}

std::vector<std::string> predict_nets_in(const files::Path& folder) {
  std::set<std::string> names;
  std::set<std::filesystem::path> init_stems;
  for (const files::Path& entry : folder.entries()) {
    // A file with the usual name is listed even if it is damaged, so that the damage is reported.
    if (entry.filename() != "predict_net.pb" && !is_net(entry)) continue;
    names.insert(entry.filename().string());
    init_stems.insert(init_net_beside(entry).stem());
  }
  std::vector<std::string> nets;
  std::ranges::copy_if(names, std::back_inserter(nets), [&](const std::filesystem::path& name) {
    const bool is_copy = name.extension() != ".pb" && names.contains(name.stem().string() + ".pb");
    return !is_copy && !init_stems.contains(name.stem());
  });
  return nets;
}

files::Path init_net_beside(const files::Path& predict_net) {
  const std::string stem = predict_net.stem().string();
  for (const std::string& other :
       {replaced(stem, "predict", "init"), replaced(stem, "Predict", "Init"),
        replaced(stem, "predict", "exec"), stem + "_init", replaced(stem, "_net", "_init")}) {
    for (const std::string& extension :
         {predict_net.extension().string(), std::string(".pb"), std::string(".pbtxt")}) {
      if (other.empty()) continue;
      files::Path file = files::companion(predict_net, other + extension);
      if (!file.empty()) return file;
    }
  }
  return {};
}

}  // namespace netlift::caffe2
