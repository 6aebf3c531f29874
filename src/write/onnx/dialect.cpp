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

#include "write/common/layout.h"
#include "write/onnx/writer.h"

namespace netlift::write::onnx {
namespace {

// ONNX Runtime has kernels for these on uint64.
bool takes_uint64(const Op& op) {
  return is_one_of<ops::Compare, ops::MatMul, ops::ScatterND, ops::Pad>(op) ||
         needs_unsigned_kernel(op);
}

class OnnxDialect final : public TargetDialect {
 public:
  explicit OnnxDialect(int version) : opset(version) {
    for (const auto add : {add_elementwise_ops, add_movement_ops, add_network_ops,
                           add_reduction_ops, add_recurrent_ops, add_sequence_ops}) {
      add(table_);
    }
  }

  std::string name() const override { return text("ONNX opset ", opset); }

  // The standard allows more dtypes than runtimes have kernels for.
  DType compute_dtype(const Op& op, DType dtype) const override {
    if (dtype == DType::bfloat16) return DType::float32;
    if (op.traits().moved_inputs != 0 || is_one_of<ops::ShapeOf, ops::NonZero>(op)) return dtype;
    if (dtype == DType::float16)
      return is_one_of<ops::Range, ops::Accumulate, ops::ScatterND>(op) ? DType::float32 : dtype;
    if (dtype == DType::uint64) return takes_uint64(op) ? dtype : DType::int64;
    if (dtype == DType::boolean && is_one_of<ops::Binary, ops::Unary>(op)) return dtype;
    if (dtype == DType::uint32 || (dtype == DType::int32 && op.as<ops::Unique>() != nullptr))
      return DType::int64;
    return size_of(dtype) < 4 ? DType::int32 : dtype;
  }

  Wires translate(NodeWriter& node) const override { return table_(node); }

  Wires loop(NodeWriter& node, const Loop& loop) const override {
    std::vector<Fact> results;
    for (std::size_t index = 0; index < loop.carried.size(); ++index)
      results.push_back({loop.carried[index].dtype(), loop.shapes[index]});
    std::vector<Fact> inputs{{DType::int64}, {DType::boolean}};
    inputs.insert(inputs.end(), results.begin(), results.end());
    for (const Wire item : loop.collected_like)
      results.push_back({item.dtype(), join({Dim::unknown()}, item.shape())});
    TargetOp op{"Loop"};
    op.blocks.push_back(node.block(inputs, [&](const Wires& given) {
      const Loop::Iteration iteration = loop.body({given.begin() + 2, given.end()});
      Wires outputs{iteration.continues};
      outputs.insert(outputs.end(), iteration.carried.begin(), iteration.carried.end());
      outputs.insert(outputs.end(), iteration.collected.begin(), iteration.collected.end());
      return outputs;
    }));
    Wires operands{Wire(), loop.initial_condition};
    operands.insert(operands.end(), loop.carried.begin(), loop.carried.end());
    return node.write_op(std::move(op), operands, results);
  }

  Wires branch(NodeWriter& node, Wire condition, Block then_block,
               Block else_block) const override {
    return node.write_op({.type = "If", .blocks = {std::move(then_block), std::move(else_block)}},
                         {condition}, node.result_facts());
  }

  TargetOp identity() const override { return {"Identity"}; }

  TargetOp cast_from_float16() const override {
    return {"Cast", {{"to", element_type_of(DType::float32)}}};
  }

  const int opset;

 private:
  TranslationTable table_;
};

}  // namespace

int opset(const NodeWriter& node) { return dynamic_cast<const OnnxDialect&>(node.target()).opset; }

void require_opset(const NodeWriter& node, int since, std::string_view feature) {
  if (opset(node) < since) fail(feature, " needs ", option("opset", text(since)));
}

Wire write_op(NodeWriter& node, std::string type, const Wires& inputs, Attributes attributes) {
  return write_op(node, std::move(type), inputs, std::move(attributes), {node.result().fact()})[0];
}

Wires write_op(NodeWriter& node, std::string type, const Wires& inputs, Attributes attributes,
               const std::vector<Fact>& outputs) {
  Wires present = inputs;
  while (!present.empty() && !present.back()) present.pop_back();
  const std::size_t data = type == "Where" ? 1 : 0;
  if (data < present.size()) {
    const DType dtype = present[data].dtype();
    require(has_kernel(type, dtype), "ONNX Runtime has no ", type, " of ", dtype);
  }
  return node.write_op({std::move(type), std::move(attributes)}, present, outputs);
}

Wire write_with_axes(NodeWriter& node, std::string type, const Axes& axes, int since,
                     Attributes attributes) {
  if (opset(node) < since) attributes["axes"] = axes;
  return write_op(node, std::move(type),
                  {node[0], opset(node) < since ? Wire() : node[0].integers(axes)},
                  std::move(attributes));
}

TargetProgram translate(const Graph& graph, int opset, Precision precision) {
  require(opset >= oldest_opset && opset <= newest_opset, ErrorKind::bad_input,
          "the opset must lie between ", oldest_opset, " and ", newest_opset, ", not ", opset);
  return translate_graph(channels_first_inside(graph), OnnxDialect(opset), precision);
}

}  // namespace netlift::write::onnx
