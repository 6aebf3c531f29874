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

namespace netlift::paddle_writer {
namespace {

using writing::Block;
using writing::Loop;
using writing::Step;

class Paddle final : public writing::Target {
 public:
  Paddle() {
    for (const auto add : {add_elementwise_ops, add_movement_ops, add_network_ops,
                           add_reduction_ops, add_region_ops, add_recurrent_ops}) {
      add(table_);
    }
  }

  std::string name() const override { return "PaddlePaddle"; }

  DType working_dtype(const Op& op, DType dtype) const override {
    if (dtype == DType::boolean) {
      const bool is_logic = op.as<ops::Binary>() != nullptr || op.as<ops::Unary>() != nullptr;
      return is_logic || op.traits().reshapes ? dtype : DType::int32;
    }
    if (size_of(dtype) >= 4) return stored_dtype(dtype);
    return is_float(dtype) ? DType::float32 : DType::int32;
  }

  Wires translate(Call& call) const override {
    const auto is_list = [](Wire x) { return x && x.dtype() == DType::list; };
    require(!is_list(call.result()) && std::ranges::none_of(call.inputs(), is_list),
            "it has such a list of tensors only where all sizes are fixed; try --shape");
    return table_(call);
  }

  // A loop collects by joining each item to those before it, after a first that is then cut off.
  Wires loop(Call& call, const Loop& loop) const override {
    Wires operands{loop.starts};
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
    Step step{"while"};
    step.blocks.push_back(call.block(results, [&](const Wires& given) {
      const Loop::Round round = loop.body({given.begin(), given.begin() + carried});
      Wires outputs{round.goes_on};
      outputs.insert(outputs.end(), round.carried.begin(), round.carried.end());
      for (const Wire item : round.collected)
        outputs.push_back(concat({given[outputs.size() - 1], unsqueeze(item, {0})}, 0));
      return outputs;
    }));
    Wires outputs = call.write(std::move(step), operands, results);
    for (Wire& collected : std::span(outputs).subspan(carried)) collected = slice(collected, 0, 1);
    return outputs;
  }

  Wires branch(Call& call, Wire condition, Block then_block, Block else_block) const override {
    require_ranks(call.result_facts());
    return call.write(
        {.type = "conditional_block", .blocks = {std::move(then_block), std::move(else_block)}},
        {condition}, call.result_facts());
  }

  Step copy() const override { return {.type = "assign", .slots = {"X", "Out"}}; }

  Step widen() const override {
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

  Table table_;
};

bool has_lists(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [&](const Node& node) {
    return graph.dtype(node.outputs[0]) == DType::list ||
           std::ranges::any_of(node.op.subgraphs(),
                               [](const Subgraph& inner) { return has_lists(*inner); });
  });
}

// Unrolling a loop whose rounds can be counted leaves none of its lists. The others are packed.
Graph without_lists(const Graph& graph) {
  if (!has_lists(graph)) return graph;
  std::vector<Shape> shapes;
  shapes.reserve(graph.inputs().size());
  for (const Port& input : graph.inputs()) shapes.push_back(graph.shape(input.value));
  Graph unrolled = simplify(specialize(graph, shapes), /*keeps_pieces=*/true);
  try {
    return has_lists(unrolled) ? prune(writing::with_packed_lists(unrolled)) : unrolled;
  } catch (const Error&) {
    // The translation names each node that has a list, beside all else that is in the way.
    return unrolled;
  }
}

// Its predictor takes no array of bfloat16 or of an unsigned dtype but uint8, and gives none of
// int16.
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

Wire write(Call& call, std::string type, const Operands& operands, Attributes attributes) {
  return write(call, std::move(type), operands, std::move(attributes),
               {{"Out", call.result().fact()}})[0];
}

Wires write(Call& call, std::string type, const Operands& operands, Attributes attributes,
            const Results& results) {
  Step step{std::move(type), std::move(attributes)};
  Wires inputs;
  std::vector<Fact> facts;
  for (const auto& [slot, operand] : operands) {
    if (!operand) continue;
    step.slots.push_back(slot);
    inputs.push_back(operand);
  }
  for (const auto& [slot, fact] : results) {
    require(fact.shape.is_ranked(), "the rank of its result is not known; try --shape");
    dtype_number(fact.dtype);
    step.slots.push_back(slot);
    facts.push_back(fact);
  }
  return call.write(std::move(step), inputs, facts);
}

DType stored_dtype(DType dtype) {
  if (dtype == DType::bfloat16) return DType::float32;
  if (dtype == DType::uint16) return DType::int32;
  return dtype == DType::uint32 || dtype == DType::uint64 ? DType::int64 : dtype;
}

int dtype_number(DType dtype) {
  for (int code = 0; code < 32; ++code) {
    if (paddle::dtype_numbered(code) == stored_dtype(dtype)) return code;
  }
  fail("it has no tensors of ", dtype);
}

bool has_many_axes(Wire x) { return x.rank() > 6; }

writing::Program translate(const Graph& graph, Precision precision) {
  require_usable_ports(graph);
  writing::Program program =
      writing::translate(writing::channels_first_inside(without_lists(graph)), Paddle(), precision);
  guard_against_passes(program);
  // Paddle 2.6 cannot load a parameter file that holds nothing.
  if (program.constants.empty())
    writing::add_unread_constant(program, "netlift_unused", Tensor(DType::float32, {1}));
  return program;
}

}  // namespace netlift::paddle_writer
