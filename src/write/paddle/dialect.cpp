#include "write/paddle/dialect.h"

#include <algorithm>

#include "base/fail.h"
#include "graph/rewrite.h"
#include "ops/binary.h"
#include "ops/unary.h"
#include "passes/simplify.h"
#include "read/paddle/program.h"
#include "write/common/layout.h"
#include "write/common/packed_lists.h"
#include "write/paddle/writer.h"

namespace netlift::write::paddle {
namespace {

class PaddleDialect final : public TargetDialect {
 public:
  PaddleDialect() {
    for (const auto add : {add_elementwise_ops, add_movement_ops, add_network_ops,
                           add_reduction_ops, add_roi_ops, add_recurrent_ops}) {
      add(table_);
    }
  }

  std::string name() const override { return "PaddlePaddle"; }

  DType compute_dtype(const Op& op, DType dtype) const override {
    if (dtype == DType::boolean) {
      return is_one_of<ops::Binary, ops::Unary>(op) || op.traits().reshapes ? dtype : DType::int32;
    }
    if (size_of(dtype) >= 4) return stored_dtype(dtype);
    return is_float(dtype) ? DType::float32 : DType::int32;
  }

  Wires translate(NodeWriter& node) const override {
    const auto is_list = [](Wire x) { return x && x.dtype() == DType::list; };
    if (is_list(node.result()) || std::ranges::any_of(node.inputs(), is_list))
      fail("it has such a list of tensors only where all sizes are fixed; try ", option("shapes"));
    return table_(node);
  }

  // Paddle's `while` has only loop-carried values. A collected value is carried as a tensor that
  // grows by one row in each iteration, and its dummy first row is cut off at the end.
  Wires loop(NodeWriter& node, const Loop& loop) const override {
    Wires operands{loop.initial_condition};
    std::vector<Fact> results;
    for (const Wire first : loop.carried) {
      results.push_back({first.dtype(), loop.shapes[results.size()]});
      operands.push_back(first);
    }
    for (const Wire item : loop.collected_like) {
      results.push_back({item.dtype(), join({Dim::unknown()}, item.shape())});
      operands.push_back(unsqueeze(item, {0}));
    }
    require_ranks(results);
    const std::size_t carried = loop.carried.size();
    TargetOp op{"while"};
    op.blocks.push_back(node.block(results, [&](const Wires& given) {
      const Loop::Iteration iteration = loop.body({given.begin(), given.begin() + carried});
      Wires outputs{iteration.continues};
      outputs.insert(outputs.end(), iteration.carried.begin(), iteration.carried.end());
      for (const Wire item : iteration.collected)
        outputs.push_back(concat({given[outputs.size() - 1], unsqueeze(item, {0})}, 0));
      return outputs;
    }));
    Wires outputs = node.write_op(std::move(op), operands, results);
    for (Wire& collected : std::span(outputs).subspan(carried)) collected = slice(collected, 0, 1);
    return outputs;
  }

  Wires branch(NodeWriter& node, Wire condition, Block then_block,
               Block else_block) const override {
    require_ranks(node.result_facts());
    return node.write_op(
        {.type = "conditional_block", .blocks = {std::move(then_block), std::move(else_block)}},
        {condition}, node.result_facts());
  }

  TargetOp identity() const override { return {.type = "assign", .slots = {"X", "Out"}}; }

  TargetOp cast_from_float16() const override {
    return {.type = "cast",
            .attributes = {{"in_dtype", dtype_number(DType::float16)},
                           {"out_dtype", dtype_number(DType::float32)}},
            .slots = {"X", "Out"}};
  }

 private:
  static void require_ranks(const std::vector<Fact>& facts) {
    for (const Fact& fact : facts)
      require(fact.shape.is_ranked(), "the rank of a result is not known");
  }

  TranslationTable table_;
};

bool has_lists(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [&](const Node& node) {
    return graph.dtype(node.outputs[0]) == DType::list ||
           std::ranges::any_of(node.op.subgraphs(),
                               [](const Subgraph& inner) { return has_lists(*inner); });
  });
}

// Removes lists of tensors, which the writer has no Paddle ops for. Unrolling a loop with a known
// trip count removes its lists, and the remaining lists are packed into tensors.
Graph without_lists(const Graph& graph) {
  if (!has_lists(graph)) return graph;
  std::vector<Shape> shapes;
  shapes.reserve(graph.inputs().size());
  for (const Port& input : graph.inputs()) shapes.push_back(graph.shape(input.value));
  Graph unrolled = simplify(specialize(graph, shapes), /*keeps_pieces=*/true);
  try {
    return has_lists(unrolled) ? prune(with_packed_lists(unrolled)) : unrolled;
  } catch (const Error&) {
    // The translation will then report each node that has a list, along with any other failures.
    return unrolled;
  }
}

// Paddle's predictor has no inputs or outputs of bfloat16 or of unsigned dtypes other than uint8,
// and no outputs of int16.
void require_usable_ports(const Graph& graph) {
  const auto check = [&](const Port& port, const char* kind, bool is_usable) {
    const DType dtype = graph.dtype(port.value);
    require(is_usable && stored_dtype(dtype) == dtype, "PaddlePaddle cannot express the ", kind,
            " \"", port.name, "\": its predictor has no ", kind, "s of ", dtype);
  };
  for (const Port& input : graph.inputs()) check(input, "input", true);
  for (const Port& output : graph.outputs())
    check(output, "output", graph.dtype(output.value) != DType::int16);
}

}  // namespace

Wire write_op(NodeWriter& node, std::string type, const Operands& operands, Attributes attributes) {
  return write_op(node, std::move(type), operands, std::move(attributes),
                  {{"Out", node.result().fact()}})[0];
}

Wires write_op(NodeWriter& node, std::string type, const Operands& operands, Attributes attributes,
               const Results& results) {
  TargetOp op{std::move(type), std::move(attributes)};
  Wires inputs;
  std::vector<Fact> facts;
  for (const auto& [slot, operand] : operands) {
    if (!operand) continue;
    op.slots.push_back(slot);
    inputs.push_back(operand);
  }
  for (const auto& [slot, fact] : results) {
    if (!fact.shape.is_ranked())
      fail("the rank of its result is not known; try ", option("shapes"));
    dtype_number(fact.dtype);
    op.slots.push_back(slot);
    facts.push_back(fact);
  }
  return node.write_op(std::move(op), inputs, facts);
}

DType stored_dtype(DType dtype) {
  if (dtype == DType::bfloat16) return DType::float32;
  if (dtype == DType::uint16) return DType::int32;
  return dtype == DType::uint32 || dtype == DType::uint64 ? DType::int64 : dtype;
}

int dtype_number(DType dtype) {
  for (int code = 0; code < 32; ++code) {
    if (netlift::paddle::dtype_numbered(code) == stored_dtype(dtype)) return code;
  }
  fail("it has no tensors of ", dtype);
}

bool has_too_many_axes(Wire x) { return x.rank() > 6; }

TargetProgram translate(const Graph& graph, Precision precision) {
  require_usable_ports(graph);
  TargetProgram program =
      translate_graph(channels_first_inside(without_lists(graph)), PaddleDialect(), precision);
  guard_against_passes(program);
  // Paddle 2.6 cannot load an empty parameter file.
  if (program.constants.empty())
    add_unread_constant(program, "netlift_unused", Tensor(DType::float32, {1}));
  return program;
}

}  // namespace netlift::write::paddle
