#include "read/paddle/parameters.h"

#include <utility>

#include "base/error_context.h"
#include "base/files/model_file.h"
#include "read/common/foreign.h"
#include "tensor/extents.h"

namespace netlift::paddle {
namespace {

using Parameters = std::map<std::string, Constant>;

// Reads a parameter file, which holds tensors one after another, without names or an index.
class ParameterFile {
 public:
  explicit ParameterFile(const files::Path& path) : file_(path.content()) {}

  std::uint64_t bytes_left() const { return file_.size() - position_; }

  Constant next(const Declaration& declared) {
    require(number<std::uint32_t>() == 0, "this is not a tensor that PaddlePaddle saved");
    // The LoD, which says where sequences end, means nothing for a parameter.
    for (auto levels = number<std::uint64_t>(); levels > 0; --levels) take(number<std::uint64_t>());
    require(number<std::uint32_t>() == 0, "this is not a tensor that PaddlePaddle saved");
    const auto [dtype, shape] = parse_tensor_type(take(number<std::uint32_t>()).string());
    require(dtype == declared.dtype && shape.is_fixed() && may_equal(shape, declared.shape),
            "the program expects ", declared.dtype, " ", declared.shape, " but the file holds ",
            dtype, " ", shape);
    check_limits(dtype, shape.sizes());
    return Constant::from_file(dtype, shape.sizes(), take(product(shape.sizes()) * size_of(dtype)));
  }

 private:
  files::FileRange take(std::uint64_t count) {
    require(count <= bytes_left(), "the file is cut short: ", count, " more bytes are needed but ",
            bytes_left(), " are left");
    return file_.subrange(std::exchange(position_, position_ + count), count);
  }

  template <class T>
  T number() {
    T value{};
    take(sizeof value).read(0, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  files::FileRange file_;
  std::uint64_t position_ = 0;
};

Parameters read_file(const Program& program, const std::set<std::string>& names,
                     const files::Path& path) {
  files::require_content(path);
  // A record starts with a version of 0.
  if (path.peek(4) != std::string(4, '\0')) {
    const std::string kind = files::describe_foreign(path);
    fail(path.string(), " is ", kind.empty() ? "not a PaddlePaddle parameter file" : kind);
  }
  Parameters values;
  ParameterFile file(path);
  for (const std::string& name : names) {
    values[name] = with_context(text(path.string(), ": parameter \"", name, "\""),
                                [&] { return file.next(program.variables.at(name)); });
  }
  require(file.bytes_left() == 0, path.string(), " has ", file.bytes_left(),
          " bytes more than the program's parameters; the two do not belong together");
  return values;
}

Parameters read_beside(const Program& program, const files::Path& program_file) {
  const std::string stem = program_file.stem().string();
  for (const std::string& name :
       {stem + ".pdiparams", std::string("__params__"), std::string("params")}) {
    const files::Path combined = files::companion(program_file, name);
    if (!combined.empty()) return read_file(program, program.parameters, combined);
  }
  Parameters values;
  std::string missing;
  for (const std::string& name : program.parameters) {
    const files::Path file = files::companion(program_file, name);
    if (file.empty()) {
      missing = name;
    } else {
      values.merge(read_file(program, {name}, file));
    }
  }
  require(values.empty() || missing.empty(), "the folder holds ", values.size(), " of the ",
          program.parameters.size(), " parameters; the file \"", missing, "\" is missing");
  return values;
}

}  // namespace

Parameters read_parameters(const Program& program, const files::Path& program_file,
                           const files::Path& weights) {
  for (const std::string& name : program.parameters) {
    require(program.variables.contains(name), "the parameter \"", name, "\" is not a dense tensor");
  }
  if (program.parameters.empty()) return {};
  if (weights.empty()) return read_beside(program, program_file);
  if (!weights.is_folder()) return read_file(program, program.parameters, weights);
  Parameters values = read_beside(program, weights / program_file.filename());
  require(!values.empty(), weights.string(), " holds none of the program's parameters");
  return values;
}

}  // namespace netlift::paddle
