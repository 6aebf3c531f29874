#include "formats/paddle_writer/target.h"

#include <algorithm>

#include "formats/paddle/program.h"
#include "formats/paddle_writer/writer.h"
#include "formats/writing/layout.h"
#include "ops/binary.h"
#include "ops/top_k.h"
#include "ops/unary.h"
#include "passes/simplify.h"
#include "tensor/fail.h"

namespace netlift::paddle_writer {
namespace {

using writing::Block;
using writing::Loop;
using writing::Step;

class Paddle final : public writing::Target {
 public:
  Paddle() {
    for (const auto add : {add_elementwise_ops, add_movement_ops, add_network_ops,
                           add_reduction_ops, add_recurrent_ops}) {
      add(table_);
    }
  }

  std::string name() const override { return "PaddlePaddle"; }

  DType working_dtype(const Op& op, DType dtype) const override {
    if (dtype == DType::boolean) {
      const bool is_logic = op.as<ops::Binary>() != nullptr || op.as<ops::Unary>() != nullptr;
      return is_logic || op.traits().reshapes ? dtype : DType::int32;
    }
    if (size_of(dtype) >= 4) return dtype;
    return is_float(dtype) ? DType::float32 : DType::int32;
  }

  Wires translate(Call& call) const override {
    const auto is_list = [](Wire x) { return x && x.dtype() == DType::list; };
    require(!is_list(call.result()) && std::ranges::none_of(call.inputs(), is_list),
            "it has lists of tensors only in loops whose rounds can be counted; try --shape");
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

// Unrolling a loop whose rounds can be counted leaves none of its lists.
Graph without_lists(const Graph& graph) {
  const auto gives_list = [&](const Node& node) {
    return graph.dtype(node.outputs[0]) == DType::list;
  };
  if (std::ranges::none_of(graph.nodes(), gives_list)) return graph;
  std::vector<Shape> shapes;
  shapes.reserve(graph.inputs().size());
  for (const Port& input : graph.inputs()) shapes.push_back(graph.shape(input.value));
  return simplify(specialize(graph, shapes), /*keeps_pieces=*/true);
}

// Paddle's oneDNN kernels fail on a filter that convolutions with other settings share.
void separate_filters(writing::Program& program, Block& block, std::map<Value, Attributes>& users) {
  for (Step& step : block.steps) {
    for (Block& inner : step.blocks) separate_filters(program, inner, users);
    const auto slot = std::ranges::find(step.slots, "Filter");
    if (slot == step.slots.end()) continue;
    Value& filter = step.inputs[slot - step.slots.begin()];
    const writing::Variable shared = program.variables.at(filter);
    if (!shared.values || users.emplace(filter, step.attributes).first->second == step.attributes)
      continue;
    filter = writing::add_unread_constant(
        program, text(shared.name, "_copy_", program.constants.size()), shared.values);
  }
}

bool ranks_several(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [&](const Node& node) {
    return node.op.as<ops::TopK>() != nullptr && graph.fact(node.inputs[1]).scalar() != 1;
  });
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

int dtype_number(DType dtype) {
  for (int code = 0; code < 32; ++code) {
    if (paddle::dtype_numbered(code) == dtype) return code;
  }
  fail("it has no tensors of ", dtype);
}

void require_few_axes(Wire x) {
  require(x.rank() <= 6, "its kernels take at most 6 axes, not ", x.rank());
}

writing::Program translate(const Graph& graph, Precision precision) {
  writing::Program program =
      writing::translate(writing::channels_first_inside(without_lists(graph)), Paddle(), precision);
  std::map<Value, Attributes> filters_users;
  separate_filters(program, program.main, filters_users);
  if (ranks_several(graph)) {
    program.notes.emplace_back(
        "where values are equal, PaddlePaddle's top_k may give other indices than the source");
  }
  // Paddle 2.6 cannot load a parameter file that holds nothing.
  if (program.constants.empty())
    writing::add_unread_constant(program, "netlift_unused", Tensor(DType::float32, {1}));
  return program;
}

}  // namespace netlift::paddle_writer
