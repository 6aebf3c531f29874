#include <algorithm>

#include "ops/control_flow.h"
#include "ops/lists.h"
#include "ops/repeat.h"
#include "passes/control_flow.h"
#include "passes/match.h"
#include "passes/recurrent_cell.h"

namespace netlift::passes {
namespace {

using enum BinaryFunction;

// The one integer in a tensor, as far as it is known.
Dim integer_in(Wire x) {
  const std::optional<std::vector<Dim>>& elements = x.fact().elements;
  return elements && elements->size() == 1 ? elements->front() : Dim::unknown();
}

// A loop whose operands are counters, the states of one cell, and lists that collect its output.
// Under a mask each state keeps its value at a masked step, and the last output is carried too.
class RecurrentLoop {
 public:
  // The subgraphs are copied because looking at a value through a Wire could add to its graph.
  RecurrentLoop(const RewriteSite& site, const ops::While& op)
      : outer_(site.graph),
        operands_(wires(site.graph, site.inputs)),
        condition_(*op.condition),
        body_(*op.body) {
    for (std::size_t place = 0; place < body_.outputs().size(); ++place) {
      carried_.push_back(
          {{body_, body_.inputs()[place].value}, {body_, body_.outputs()[place].value}});
    }
  }

  std::vector<Value> as_recurrent() {
    if (!find_input() || !runs_once_for_each_row()) return {};
    std::vector<std::size_t> floats;
    for (std::size_t place = 0; place < carried_.size(); ++place) {
      if (is_float(operands_[place].dtype())) floats.push_back(place);
    }
    if (floats.size() > 3) return {};
    for (const std::size_t h : floats) {
      for (const std::size_t c : floats) {
        std::vector<Value> outputs = h == c ? with_states({h}) : with_states({h, c});
        if (!outputs.empty()) return outputs;
      }
    }
    return {};
  }

 private:
  // If the value is an input of the loop's body or condition, its index among the operands.
  static std::optional<std::size_t> operand_index(Wire x) {
    const std::vector<Port>& inputs = x.graph().inputs();
    const auto found = std::ranges::find(inputs, x.value(), &Port::value);
    return found == inputs.end() ? std::nullopt
                                 : std::optional<std::size_t>(found - inputs.begin());
  }

  // If the value is a loop-invariant operand, that operand in the outer graph.
  Wire invariant(Wire x) const {
    const std::optional<std::size_t> place = operand_index(x);
    return place && *place >= carried_.size() ? operands_[*place] : Wire();
  }

  // True if the value counts the iterations so far.
  bool is_counter(Wire x) const {
    const std::optional<std::size_t> place = operand_index(x);
    if (!place || *place >= carried_.size() || integer_in(operands_[*place]) != 0) return false;
    const auto [left, right] = operands_of(carried_[*place].next, add);
    return same(left, carried_[*place].current) && scalar_beside(right, left) == 1;
  }

  // Returns the outer tensor of three axes from which each iteration takes its own row as `item`,
  // if there is one.
  Wire sequence_of(Wire item) const {
    const auto get = match<ops::ListGet>(item);
    const auto list = match<ops::ListFromTensor>(get ? invariant(get.inputs[0]) : Wire());
    if (!list || !is_counter(get.inputs[1])) return {};
    const Wire rows = list.inputs[0];
    return rows.dtype() == item.dtype() && rows.shape().is_ranked() && rows.rank() == 3 ? rows
                                                                                        : Wire();
  }

  bool find_input() {
    for (const Node& node : body_.nodes()) {
      const Wire item(body_, node.outputs[0]);
      const Wire rows = sequence_of(item);
      if (!rows) continue;
      if (rows.dtype() != DType::boolean) {
        x_ = item;
        rows_ = rows;
      } else if (rows.shape()[2] == 1) {
        mask_ = item;
        masks_ = rows;
      }
    }
    return x_ && (!mask_ || masks_.shape()[0] == rows_.shape()[0]);
  }

  // Returns both choices if `y` is `mask ? taken : skipped`.
  Operands under_mask(Wire y) const {
    const auto choice = match<ops::Select>(y);
    if (!choice) return {};
    Wire mask = choice.inputs[0];
    if (const auto tile = match<ops::Tile>(mask)) {
      const std::optional<std::vector<Dim>>& repeats = tile.inputs[1].fact().elements;
      if (!repeats || repeats->size() != 2 || repeats->front() != 1) return {};
      mask = tile.inputs[0];
    }
    return same(mask, mask_) ? Operands{choice.inputs[1], choice.inputs[2]} : Operands{};
  }

  // The state with the mask's selection removed from its update.
  Carried unmasked(const Carried& state) const {
    if (!mask_) return state;
    const auto [taken, skipped] = under_mask(state.next);
    return {state.current, same(skipped, state.current) ? taken : Wire()};
  }

  // Finds the output of one iteration, given its new h. Under a mask, a masked step must output h,
  // zeros, or the previous output, which starts as zeros.
  Wire find_output(Wire h, const std::vector<std::size_t>& states, ops::Recurrent& op) {
    if (!mask_) return h;
    for (const Node& node : body_.nodes()) {
      const Wire output(body_, node.outputs[0]);
      const auto [taken, skipped] = under_mask(output);
      if (!same(taken, h) || same(output, carried_[states[0]].next)) continue;
      op.zeroes_masked_steps = fill_of(skipped) == 0;
      const std::size_t place = operand_index(skipped).value_or(carried_.size());
      const bool repeats = place < carried_.size() && same(carried_[place].next, output) &&
                           fill_of(operands_[place]) == 0;
      if (op.zeroes_masked_steps || repeats) return output;
    }
    return {};
  }

  // The condition must be `counter < bound`, or several such joined by "and".
  bool runs_once_for_each_row() {
    bool stops_at_last_row = false;
    std::vector<Wire> tests{{condition_, condition_.outputs()[0].value}};
    for (std::size_t next = 0; next < tests.size() && tests.size() < 16; ++next) {
      if (const auto [a, b] = operands_of(tests[next], bit_and); a) {
        tests.insert(tests.end(), {a, b});
        continue;
      }
      const auto test = match<ops::Compare>(tests[next]);
      if (!test || test->relation != ops::Compare::Relation::less || !is_counter(test.inputs[0]))
        return false;
      const Wire bound = invariant(test.inputs[1]);
      const Dim spare = integer_in(bound ? bound : test.inputs[1]) - rows_.shape()[0];
      if (!spare.is_never_negative()) return false;
      stops_at_last_row = stops_at_last_row || spare == 0;
    }
    return stops_at_last_row && tests.size() < 16;
  }

  std::vector<Value> with_states(const std::vector<std::size_t>& places) {
    std::vector<Carried> states;
    states.reserve(places.size());
    std::vector<Wire> initial(2);
    for (const std::size_t place : places) states.push_back(unmasked(carried_[place]));
    std::optional<RecurrentCell> cell = recognize_cell(x_, states, outer_);
    if (!cell) return {};
    const Wire round_output = find_output(states[0].next, places, cell->op);

    const Wire projected = matmul(transpose(rows_, {1, 0, 2}), cell->kernel) + cell->bias;
    for (std::size_t index = 0; index < places.size(); ++index) {
      initial[index] = operands_[places[index]];
      // A loop would broadcast a state of another shape.
      if (!may_equal(initial[index].shape(), {projected.shape()[0], cell->weights.shape()[0]}))
        return {};
    }
    const Wire mask = mask_ ? transpose(squeeze(masks_, {2}), {1, 0}) : Wire();
    const std::vector<Wire> results = emit_all(
        cell->op, {projected, cell->weights, initial[0], initial[1], mask, cell->reset_bias});

    std::vector<Value> outputs;
    for (std::size_t place = 0; place < carried_.size(); ++place) {
      const auto state = std::ranges::find(places, place);
      const Wire output = state != places.end()
                              ? results[ops::Recurrent::final_h + (state - places.begin())]
                              : final_value(place, round_output, results);
      if (!output) return {};
      outputs.push_back(output.value());
    }
    return outputs;
  }

  // The value after the loop of an operand that is not a state: a counter, the last output, or a
  // list that collects the outputs.
  Wire final_value(std::size_t place, Wire output, const std::vector<Wire>& results) const {
    const auto& [current, next] = carried_[place];
    const Wire operand = operands_[place];
    if (is_counter(current))
      return operand + cast(squeeze(size_of(rows_, 0), {0}), operand.dtype());
    const Wire sequence = results[ops::Recurrent::sequence];
    const Wire last =
        mask_ ? squeeze(slice(sequence, 1, -1), {1}) : results[ops::Recurrent::final_h];
    if (mask_ && same(next, output)) return last;
    const auto set = match<ops::ListSet>(next);
    if (!set || !same(set.inputs[0], current) || !same(set.inputs[2], output)) return {};
    if (const Constant index = set.inputs[1].fact().constant) {
      return emit(*set.op, {operand, operand.constant(index), last});
    }
    const auto create = match<ops::ListCreate>(operand);
    if (!is_counter(set.inputs[1]) || !create || integer_in(create.inputs[0]) != rows_.shape()[0])
      return {};
    return emit(ops::ListFromTensor{}, {transpose(sequence, {1, 0, 2})});
  }

  Graph& outer_;
  std::vector<Wire> operands_;
  Graph condition_;
  Graph body_;
  std::vector<Carried> carried_;
  Wire x_;     // The input of one time step, in the body.
  Wire rows_;  // The inputs of all steps, [time, batch, features], in the outer graph.
  // The mask for all time steps, as [time, batch, 1], if there is one.
  Wire mask_;
  Wire masks_;
};

}  // namespace

std::vector<Value> recognize_recurrence(const RewriteSite& site, const Rule& /*rule*/) {
  const auto* op = site.op.as<ops::While>();
  return op != nullptr ? RecurrentLoop(site, *op).as_recurrent() : std::vector<Value>{};
}

}  // namespace netlift::passes
