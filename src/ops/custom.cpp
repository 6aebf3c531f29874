#include "ops/custom.h"

#include <algorithm>
#include <array>
#include <memory_resource>

#include "base/error_context.h"
#include "tensor/free_sizes.h"

namespace netlift::ops {

std::vector<Fact> custom_outputs(const CustomLayer& code, Facts in) {
  if (!code.types) return {{in[0].dtype, in[0].shape}};
  std::vector<TensorType> inputs;
  for (int index = 0; index < in.size(); ++index)
    inputs.push_back({in[index].dtype, public_sizes(in[index].shape)});
  std::vector<Fact> outputs;
  for (const auto& [dtype, sizes] : with_context(custom_code, [&] { return code.types(inputs); })) {
    require(dtype != DType::list, custom_code, " cannot give a list of tensors");
    outputs.push_back({dtype, from_public_sizes(sizes)});
  }
  require(!outputs.empty(), custom_code, " gives no output");
  return outputs;
}

std::vector<DType> Custom::dtypes(Facts /*in*/) const { return output_dtypes; }

std::vector<Shape> Custom::shapes(Facts in) const {
  const std::vector<Fact> outputs = custom_outputs(code, in);
  require(std::ranges::equal(outputs, output_dtypes, {}, &Fact::dtype), custom_code,
          " now gives other outputs or dtypes than at loading; fix the model's input shapes");
  std::vector<Shape> result;
  for (const Fact& output : outputs) result.push_back(output.shape);
  return result;
}

// The user's code gets copies of the output handles. If it assigns a new tensor to one, the values
// are copied back, because later steps read from the memory that the runtime planned. The copies
// live on the stack so that a run allocates nothing.
void Custom::run(Inputs in, Outputs out) const {
  std::array<std::byte, 16 * sizeof(Tensor)> buffer;
  std::pmr::monotonic_buffer_resource memory(buffer.data(), buffer.size());
  std::pmr::vector<Tensor> results(out.begin(), out.end(), &memory);
  with_context(custom_code, [&] { code.compute(in, results); });

  for (std::size_t index = 0; index < out.size(); ++index) {
    const Tensor& result = results[index];
    require(result && result.dtype() == output_dtypes[index], custom_code, " gave no ",
            output_dtypes[index], " tensor for output ", index);
    if (out[index]) {
      require(result.shape() == out[index].shape(), custom_code, " promised the shape ",
              out[index].shape(), " for output ", index, " but gave ", result.shape());
      if (result.bytes().data() == out[index].bytes().data()) continue;
      std::ranges::copy(result.bytes(), out[index].bytes().begin());
    } else {
      out[index] = result.clone();
    }
  }
}

}  // namespace netlift::ops
