#pragma once

#include <functional>
#include <memory>

#include "read/tensorflow/node_context.h"

namespace netlift::tensorflow {

/// An item on its way into a branch or a loop.
struct Slot {
  Item outer;
  /// What the subgraph may assume of it.
  Shape shape;
  /// A loop changes it. Otherwise a constant stays one inside.
  bool is_carried = false;
};

/// Slots for `operands`, and after them for the frame's states.
std::vector<Slot> slots_for(const Frame& frame, const Items& operands);

/// Translates a branch, or a part of a loop, from its operands.
using Part = std::function<Items(Frame&, const Items&)>;

/// A part in a graph of its own, which has no outputs yet.
struct Inner {
  std::shared_ptr<Graph> graph;
  /// One for each slot. The carried ones are the graph's first inputs.
  Items parameters;
  Items results;
  /// What the frame's states have become.
  Items states;
  std::vector<Assertion> assertions;
};

Inner translate_inner(const Frame& outer, const std::vector<Slot>& slots, bool is_conditional,
                      const Part& part);

/// Makes a result an output of its graph. One that is blocked gets the dtype that it should have.
void add_result(const Inner& inner, const Item& result, DType dtype);

/// Drops the inputs that neither graph needs, which may be blocked, and returns the others' values.
std::vector<Wire> shared_operands(const std::vector<Slot>& slots, const Inner& a, const Inner& b);

/// Emits an If, or only the part that a constant condition picks.
Items emit_if(Frame& frame, Wire condition, const Items& operands, const Part& then,
              const Part& otherwise);

/// Emits a While. The body's results stand for the leading operands.
Items emit_while(Frame& frame, const Items& operands, const Part& condition, const Part& body);

}  // namespace netlift::tensorflow
