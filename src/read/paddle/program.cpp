#include "read/paddle/program.h"

#include "base/fail.h"

namespace netlift::paddle {

void add_fetch(Program& program, Block& block, std::int64_t column, const std::string& name,
               const std::string& variable) {
  const std::string copy = text("@fetch", program.outputs.size());
  block.push_back({std::string(rebind), {{"X", {variable}}}, {{"Out", {copy}}}});
  program.outputs.emplace(column, Program::Output{name, copy});
}

std::optional<DType> dtype_numbered(std::int64_t code) {
  switch (code) {
    case 0: return DType::boolean;
    case 1: return DType::int16;
    case 2: return DType::int32;
    case 3: return DType::int64;
    case 4: return DType::float16;
    case 5: return DType::float32;
    case 6: return DType::float64;
    case 20: return DType::uint8;
    case 21: return DType::int8;
    case 22: return DType::bfloat16;
    case 23: return DType::complex64;
    default: return std::nullopt;
  }
}

Shape declared_shape(const std::vector<std::int64_t>& sizes) {
  require(sizes.size() <= Tensor::max_rank, "a variable has ", sizes.size(),
          " axes, and the limit is ", Tensor::max_rank);
  std::vector<Dim> dims;
  dims.reserve(sizes.size());
  for (const std::int64_t size : sizes) dims.push_back(size < 0 ? Dim::unknown() : size);
  return dims;
}

}  // namespace netlift::paddle
