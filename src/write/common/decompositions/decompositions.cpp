#include "write/common/decompositions/decompositions.h"

#include <algorithm>

#include "base/fail.h"
#include "compose/deferred.h"
#include "graph/rewrite.h"
#include "ops/cast.h"
#include "ops/control_flow.h"
#include "ops/gather.h"
#include "ops/reinterpret.h"
#include "ops/repeat.h"
#include "ops/require.h"
#include "ops/reshape.h"
#include "tensor/elements.h"

namespace netlift::writing {
namespace {

Wires spliced(Graph& graph, const Graph& source, std::span<const Wire> operands) {
  std::vector<Value> values;
  for (const Wire operand : operands) {
    if (operand) values.push_back(operand.value());
  }
  return passes::wires(graph, splice(graph, source, values));
}

Wires spell_if(Call& call, const ops::If& op) {
  const auto block_of = [&](const Graph& branch) {
    return call.block({}, [&](const Wires&) {
      return spliced(call[0].graph(), branch, std::span(call.inputs()).subspan(1));
    });
  };
  Block then_block = block_of(*op.then_branch);
  Block else_block = block_of(*op.else_branch);
  return call.target().branch(call, as_scalar(call[0]), std::move(then_block),
                              std::move(else_block));
}

// The places of the carried values that something reads. Frameworks also carry a body's
// temporaries, which start as a stand-in of another rank.
std::vector<std::size_t> needed_places(const Call& call, const ops::While& op) {
  const std::vector<int> in_body = count_uses(*op.body);
  const std::vector<int> in_condition = count_uses(*op.condition);
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < op.body->outputs().size(); ++place) {
    if (call.uses(call.result(place)) > 0 || in_body[op.body->inputs()[place].value.index] > 0 ||
        in_condition[op.condition->inputs()[place].value.index] > 0) {
      places.push_back(place);
    }
  }
  return places;
}

Wires spell_while(Call& call, const ops::While& op) {
  Graph& graph = call[0].graph();
  const std::vector<std::size_t> places = needed_places(call, op);
  const auto needed_of = [&](const Wires& all) {
    Wires needed;
    needed.reserve(places.size());
    for (const std::size_t place : places) needed.push_back(all[place]);
    return needed;
  };
  const auto operands_with = [&](const Wires& needed) {
    Wires all = call.inputs();
    for (std::size_t index = 0; index < places.size(); ++index) all[places[index]] = needed[index];
    return all;
  };
  const auto holds = [&](const Wires& operands) {
    return as_scalar(spliced(graph, *op.condition, operands)[0]);
  };
  Loop loop{holds(call.inputs()), needed_of(call.inputs())};
  for (const std::size_t place : places) loop.shapes.push_back(call.result(place).shape());
  loop.body = [&](const Wires& carried) {
    const Wires next = needed_of(spliced(graph, *op.body, operands_with(carried)));
    return Loop::Round{holds(operands_with(next)), next};
  };
  Wires outputs = operands_with(call.target().loop(call, loop));
  outputs.resize(op.body->outputs().size());
  return outputs;
}

Wires spell_deferred(Call& call, const ops::Deferred& op) {
  std::vector<const Fact*> facts;
  facts.reserve(call.inputs().size());
  for (const Wire input : call.inputs()) facts.push_back(input ? &input.fact() : nullptr);
  Graph& graph = call.result().graph();
  try {
    return spliced(graph, op.graph_for(Facts(facts), graph.origin()), call.inputs());
  } catch (const Error& error) {
    fail(error, "; try --shape");
  }
}

// Neither target has an assertion, but both raise an error on an index that is out of range.
Wire spell_assertion(Call& call, const ops::Require& /*op*/) {
  const auto count_of = [](Wire flags) {
    return reduce(ops::Reduce::Kind::sum, as_list(flags), {0});
  };
  Wire failures = count_of(unary(UnaryFunction::invert, call[1]));
  if (is_zeros(failures)) return call[0];
  // A branch that always fails must do so when it is taken, and not when constants are folded.
  if (is_constant(failures))
    failures = failures + count_of(cast(call.model_input(), DType::boolean));
  return take(unsqueeze(call[0], {0}), 0, failures);
}

const Table& spellings() {
  static const Table table = [] {
    Table all;
    all.add<ops::If>(spell_if);
    all.add<ops::While>(spell_while);
    all.add<ops::Deferred>(spell_deferred);
    all.add<ops::Require>(spell_assertion);
    for (const auto add :
         {add_elementwise_spellings, add_movement_spellings, add_reduction_spellings,
          add_window_spellings, add_sampling_spellings, add_suppression_spellings,
          add_linear_algebra_spellings, add_special_spellings, add_decoding_spellings,
          add_recurrent_spellings}) {
      add(all);
    }
    return all;
  }();
  return table;
}

}  // namespace

Wires spell(Call& call) {
  // A formula would round at each step where the operator rounds once.
  const bool would_round = element_dtype(call) == DType::float16 && !has_own_dtypes(call.op()) &&
                           call.op().traits().moved_inputs == 0;
  return would_round ? computed_in(call, DType::float32) : spellings()(call);
}

bool has_own_dtypes(const Op& op) {
  return op.traits().takes_lists || op.as<ops::Cast>() != nullptr ||
         op.as<ops::Reinterpret>() != nullptr || op.as<ops::Require>() != nullptr;
}

Wire is_below(Wire a, Wire b) { return compare(ops::Compare::Relation::less, a, b); }
Wire is_equal(Wire a, Wire b) { return compare(ops::Compare::Relation::equal, a, b); }
Wire both(Wire a, Wire b) { return binary(BinaryFunction::bit_and, a, b); }

Wire clamped(Wire x, Wire low, Wire high) {
  return binary(BinaryFunction::minimum, binary(BinaryFunction::maximum, x, low), high);
}

Wire nans_of(Wire x) { return activate({Activation::Kind::clip, 0, 0}, x); }

Wire as_list(Wire x) {
  return cast(x.shape().is_ranked() && x.rank() == 1 ? x : reshape(x, {-1}), DType::int64);
}

bool depends_on_data(const Dim& size) { return to_string(size).find('?') != std::string::npos; }

bool may_be_zero(const Dim& size) { return !(size - 1).is_never_negative(); }

Wire take(Wire x, std::int64_t axis, Wire indices) {
  return emit(ops::Gather{.axis = axis, .wraps_negative = false}, {x, indices});
}

Wire extended(Wire x, int axis, Wire fill, bool at_front) {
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

Wires repeat(Call& call, Wire count, const Wires& carried, const Wires& collected_like,
             const std::function<Loop::Round(Wire number, const Wires& carried)>& body) {
  Loop loop{is_below(count.scalar(0), count), {count.scalar(0)}, {Shape{}}, collected_like};
  for (const Wire first : carried) {
    loop.carried.push_back(first);
    loop.shapes.push_back(first.shape());
  }
  loop.body = [&](const Wires& now) {
    Loop::Round round = body(now[0], {now.begin() + 1, now.end()});
    round.carried.insert(round.carried.begin(), now[0] + 1);
    round.goes_on = is_below(round.carried[0], count);
    return round;
  };
  const Wires results = call.target().loop(call, loop);
  return {results.begin() + 1, results.end()};
}

}  // namespace netlift::writing
