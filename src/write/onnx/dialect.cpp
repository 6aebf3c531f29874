#include "write/onnx/dialect.h"

#include "base/fail.h"
#include "ops/binary.h"
#include "ops/gather_nd.h"
#include "ops/matmul.h"
#include "ops/non_zero.h"
#include "ops/range.h"
#include "ops/shape_of.h"
#include "ops/unary.h"
#include "ops/unique.h"
#include "read/onnx/element_types.h"
#include "write/common/layout.h"
#include "write/onnx/writer.h"

namespace netlift::onnx_writer {
namespace {

using writing::Block;
using writing::Loop;
using writing::Step;

// ONNX Runtime has kernels for these on uint64.
bool takes_uint64(const Op& op) {
  return op.as<ops::Compare>() != nullptr || op.as<ops::MatMul>() != nullptr ||
         op.as<ops::ScatterND>() != nullptr || op.as<ops::Pad>() != nullptr ||
         writing::needs_unsigned_kernel(op);
}

class Onnx final : public writing::Target {
 public:
  explicit Onnx(int version) : opset(version) {
    for (const auto add : {add_elementwise_ops, add_movement_ops, add_network_ops,
                           add_reduction_ops, add_recurrent_ops, add_sequence_ops}) {
      add(table_);
    }
  }

  std::string name() const override { return text("ONNX opset ", opset); }

  // The standard allows more dtypes than runtimes have kernels for.
  DType working_dtype(const Op& op, DType dtype) const override {
    if (dtype == DType::bfloat16) return DType::float32;
    if (op.traits().moved_inputs != 0 || op.as<ops::ShapeOf>() != nullptr ||
        op.as<ops::NonZero>() != nullptr) {
      return dtype;
    }
    if (dtype == DType::float16) {
      const bool counts = op.as<ops::Range>() != nullptr || op.as<ops::Accumulate>() != nullptr ||
                          op.as<ops::ScatterND>() != nullptr;
      return counts ? DType::float32 : dtype;
    }
    if (dtype == DType::uint64) return takes_uint64(op) ? dtype : DType::int64;
    if (dtype == DType::boolean &&
        (op.as<ops::Binary>() != nullptr || op.as<ops::Unary>() != nullptr))
      return dtype;
    if (dtype == DType::uint32 || (dtype == DType::int32 && op.as<ops::Unique>() != nullptr))
      return DType::int64;
    return size_of(dtype) < 4 ? DType::int32 : dtype;
  }

  Wires translate(Call& call) const override { return table_(call); }

  Wires loop(Call& call, const Loop& loop) const override {
    std::vector<Fact> results;
    for (std::size_t index = 0; index < loop.carried.size(); ++index)
      results.push_back({loop.carried[index].dtype(), loop.shapes[index]});
    std::vector<Fact> inputs{{DType::int64}, {DType::boolean}};
    inputs.insert(inputs.end(), results.begin(), results.end());
    for (const Wire item : loop.collected_like)
      results.push_back({item.dtype(), join({Dim::unknown()}, item.shape())});
    Step step{"Loop"};
    step.blocks.push_back(call.block(inputs, [&](const Wires& given) {
      const Loop::Round round = loop.body({given.begin() + 2, given.end()});
      Wires outputs{round.goes_on};
      outputs.insert(outputs.end(), round.carried.begin(), round.carried.end());
      outputs.insert(outputs.end(), round.collected.begin(), round.collected.end());
      return outputs;
    }));
    Wires operands{Wire(), loop.starts};
    operands.insert(operands.end(), loop.carried.begin(), loop.carried.end());
    return call.write(std::move(step), operands, results);
  }

  Wires branch(Call& call, Wire condition, Block then_block, Block else_block) const override {
    return call.write({.type = "If", .blocks = {std::move(then_block), std::move(else_block)}},
                      {condition}, call.result_facts());
  }

  Step copy() const override { return {"Identity"}; }

  Step widen() const override { return {"Cast", {{"to", onnx::element_type_of(DType::float32)}}}; }

  const int opset;

 private:
  Table table_;
};

}  // namespace

int opset(const Call& call) { return dynamic_cast<const Onnx&>(call.target()).opset; }

Wire write(Call& call, std::string type, const Wires& inputs, Attributes attributes) {
  return write(call, std::move(type), inputs, std::move(attributes), {call.result().fact()})[0];
}

Wires write(Call& call, std::string type, const Wires& inputs, Attributes attributes,
            const std::vector<Fact>& outputs) {
  Wires present = inputs;
  while (!present.empty() && !present.back()) present.pop_back();
  const std::size_t data = type == "Where" ? 1 : 0;
  if (data < present.size()) {
    const DType dtype = present[data].dtype();
    require(has_kernel(type, dtype), "ONNX Runtime has no ", type, " of ", dtype);
  }
  return call.write({std::move(type), std::move(attributes)}, present, outputs);
}

Wire write_with_axes(Call& call, std::string type, const Axes& axes, int since,
                     Attributes attributes) {
  if (opset(call) < since) attributes["axes"] = axes;
  return write(call, std::move(type),
               {call[0], opset(call) < since ? Wire() : call[0].integers(axes)},
               std::move(attributes));
}

writing::Program translate(const Graph& graph, int opset, Precision precision) {
  require(opset >= oldest_opset && opset <= newest_opset, "the opset must lie between ",
          oldest_opset, " and ", newest_opset, ", not ", opset);
  return writing::translate(writing::channels_first_inside(graph), Onnx(opset), precision);
}

}  // namespace netlift::onnx_writer
