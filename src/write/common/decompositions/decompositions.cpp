#include "write/common/decompositions/decompositions.h"

#include <algorithm>

#include "base/fail.h"
#include "compose/deferred.h"
#include "graph/rewrite.h"
#include "ops/cast.h"
#include "ops/control_flow.h"

#include "ops/reinterpret.h"
#include "ops/repeat.h"
#include "ops/require.h"

namespace netlift::write {
namespace {

// Inlines `source` into `graph`, with the operands that are present as its inputs.
Wires spliced(Graph& graph, const Graph& source, const Wires& operands) {
  std::vector<Value> values = values_of(operands);
  std::erase(values, Value());
  return passes::wires(graph, splice(graph, source, values));
}

Wires decompose_if(NodeWriter& node, const ops::If& op) {
  const auto block_of = [&](const Graph& branch) {
    return node.block({}, [&](const Wires&) {
      return spliced(node[0].graph(), branch, {node.inputs().begin() + 1, node.inputs().end()});
    });
  };
  Block then_block = block_of(*op.then_branch);
  Block else_block = block_of(*op.else_branch);
  return node.target().branch(node, as_scalar(node[0]), std::move(then_block),
                              std::move(else_block));
}

// The indices of the loop-carried values that something reads. The others are dropped: frameworks
// also carry a body's temporaries, whose initial values may have a different rank.
std::vector<std::size_t> needed_indices(const NodeWriter& node, const ops::While& op) {
  const std::vector<int> in_body = count_uses(*op.body);
  const std::vector<int> in_condition = count_uses(*op.condition);
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < op.body->outputs().size(); ++place) {
    if (node.uses(node.result(place)) > 0 || in_body[op.body->inputs()[place].value.index] > 0 ||
        in_condition[op.condition->inputs()[place].value.index] > 0) {
      places.push_back(place);
    }
  }
  return places;
}

Wires decompose_while(NodeWriter& node, const ops::While& op) {
  Graph& graph = node[0].graph();
  const std::vector<std::size_t> places = needed_indices(node, op);
  const auto needed_of = [&](const Wires& all) {
    Wires needed;
    needed.reserve(places.size());
    for (const std::size_t place : places) needed.push_back(all[place]);
    return needed;
  };
  const auto operands_with = [&](const Wires& needed) {
    Wires all = node.inputs();
    for (std::size_t index = 0; index < places.size(); ++index) all[places[index]] = needed[index];
    return all;
  };
  const auto holds = [&](const Wires& operands) {
    return as_scalar(spliced(graph, *op.condition, operands)[0]);
  };
  Loop loop{holds(node.inputs()), needed_of(node.inputs())};
  for (const std::size_t place : places) loop.shapes.push_back(node.result(place).shape());
  loop.body = [&](const Wires& carried) {
    const Wires next = needed_of(spliced(graph, *op.body, operands_with(carried)));
    return Loop::Iteration{holds(operands_with(next)), next};
  };
  Wires outputs = operands_with(node.target().loop(node, loop));
  outputs.resize(op.body->outputs().size());
  return outputs;
}

Wires decompose_deferred(NodeWriter& node, const ops::Deferred& op) {
  std::vector<const Fact*> facts;
  facts.reserve(node.inputs().size());
  for (const Wire input : node.inputs()) facts.push_back(input ? &input.fact() : nullptr);
  Graph& graph = node.result().graph();
  try {
    return spliced(graph, op.graph_for(Facts(facts), graph.origin()), node.inputs());
  } catch (const Error& error) {
    fail(error, "; try ", option("shapes"));
  }
}

// Neither target has an assertion, but both raise an error on an index that is out of range. So the
// value is gathered from a list of one, at an index that counts the failures.
Wire decompose_assertion(NodeWriter& node, const ops::Require& /*op*/) {
  const auto count_of = [](Wire flags) { return sum(as_list(flags), {0}); };
  Wire failures = count_of(~node[1]);
  if (is_zeros(failures)) return node[0];
  // An assertion that always fails, as in an error branch, must do so only when that branch runs.
  // Depending on a model input keeps the runtime from folding it when it loads the model.
  if (is_constant(failures)) failures = failures + count_of(to_bool(node.model_input()));
  return take_nonnegative(unsqueeze(node[0], {0}), failures);
}

const TranslationTable& decompositions() {
  static const TranslationTable table = [] {
    TranslationTable all;
    all.add_each(decompose_if, decompose_while, decompose_deferred, decompose_assertion);
    for (const auto add :
         {add_elementwise_decompositions, add_movement_decompositions, add_reduction_decompositions,
          add_window_decompositions, add_resize_decompositions, add_suppression_decompositions,
          add_linear_algebra_decompositions, add_special_decompositions, add_viterbi_decompositions,
          add_recurrent_decompositions}) {
      add(all);
    }
    return all;
  }();
  return table;
}

}  // namespace

Wires decompose(NodeWriter& node) {
  // In float16 a decomposition would round after each of its operators, where the original rounds
  // once.
  const bool would_round = element_dtype(node) == DType::float16 && !must_keep_dtype(node.op()) &&
                           node.op().traits().moved_inputs == 0;
  return would_round ? computed_in(node, DType::float32) : decompositions()(node);
}

bool must_keep_dtype(const Op& op) {
  return op.traits().takes_lists || is_one_of<ops::Cast, ops::Reinterpret, ops::Require>(op);
}

Wire clamped(Wire x, Wire low, Wire high) { return minimum(maximum(x, low), high); }

Wire nan_or_zero(Wire x) { return clamp(x, 0, 0); }

Wire as_list(Wire x) { return int64(flatten(x)); }

Wire entry(Wire list, std::int64_t index) { return slice(as_list(list), 0, index, index + 1); }

bool are_all_ones(const Axes& values) {
  return std::ranges::count(values, 1) == std::ssize(values);
}

bool depends_on_data(const Dim& size) { return to_string(size).find('?') != std::string::npos; }

bool may_be_zero(const Dim& size) { return !(size - 1).is_never_negative(); }

Wire with_extra_slice(Wire x, int axis, Wire fill, bool at_front) {
  const Wire added = expand(fill, {sizes_of(x, 0, axis), 1, sizes_of(x, axis + 1, x.rank())});
  return concat(at_front ? Wires{added, x} : Wires{x, added}, axis);
}

bool is_zeros(Wire x) {
  if (const auto broadcast = match<ops::Expand>(x)) x = broadcast.inputs[0];
  if (!is_constant(x)) return false;
  const Tensor values = x.fact().constant.tensor();
  return std::ranges::all_of(values.bytes(), [](std::byte byte) { return byte == std::byte{}; });
}

Wire along_axes(Wire constant, Wire y, int begin, int end) {
  if (!is_constant(constant) || !y.shape().is_ranked() || constant.rank() > y.rank()) return {};
  const Shape block = y.shape().part(begin, end);
  const Shape own = join(Axes(y.rank() - constant.rank(), 1), constant.shape()).part(begin, end);
  if (!block.is_fixed() || own.size() != constant.shape().size() || broadcast(own, block) != block)
    return {};
  return expand(reshape(constant, {y.integers(own.sizes())}), {y.integers(block.sizes())});
}

std::optional<int> first_of_last_axes(const Axes& axes, const Shape& shape) {
  if (!shape.is_ranked() || axes.empty()) return std::nullopt;
  const int first = shape.rank() - static_cast<int>(axes.size());
  const auto is_among_them = [&](std::int64_t axis) {
    return resolve_axis(axis, shape.rank()) >= first;
  };
  return std::ranges::all_of(axes, is_among_them) ? std::optional(first) : std::nullopt;
}

Wires counted_loop(NodeWriter& node, Wire count, const Wires& carried, const Wires& collected_like,
                   const std::function<Loop::Iteration(Wire number, const Wires& carried)>& body) {
  Loop loop{count.scalar(0) < count, {count.scalar(0)}, {Shape{}}, collected_like};
  for (const Wire first : carried) {
    loop.carried.push_back(first);
    loop.shapes.push_back(first.shape());
  }
  loop.body = [&](const Wires& now) {
    Loop::Iteration iteration = body(now[0], {now.begin() + 1, now.end()});
    iteration.carried.insert(iteration.carried.begin(), now[0] + 1);
    iteration.continues = iteration.carried[0] < count;
    return iteration;
  };
  const Wires results = node.target().loop(node, loop);
  return {results.begin() + 1, results.end()};
}

}  // namespace netlift::write
