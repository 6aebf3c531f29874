// Inputs, constants and variables, and the ops that hand a value on.

#include <algorithm>
#include <cmath>

#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"
#include "read/tensorflow/training_flag.h"

namespace netlift::tensorflow {
namespace {

// Up to this version of the format, a placeholder's empty shape meant an unknown one.
constexpr int last_with_ambiguous_scalars = 21;

constexpr std::size_t longest_reason = 200;

Shape declared_shape(Call& call) {
  const Shape shape = call.shape("shape");
  const bool is_old = call.frame.translation.definitions.producer <= last_with_ambiguous_scalars;
  return is_old && shape == Shape{} && call.node.op != "PlaceholderV2" ? Shape::unranked() : shape;
}

bool is_fed(const Call& call) {
  return call.frame.is_top() && call.frame.translation.options.shapes.contains(call.caller.name);
}

void report_default(const Call& call, Wire value) {
  const std::optional<double> number = value.fact().scalar();
  const std::string shown = !number ? "its default"
                            : value.dtype() != DType::boolean
                                ? text(std::round(*number * 1e6) / 1e6)
                            : *number != 0 ? "true"
                                           : "false";
  call.frame.translation.note(
      text("\"", call.caller.name, "\" is ", shown, " unless it is given with --input"));
}

Wire placeholder(Call& call) {
  require(call.frame.is_top(), "a placeholder cannot stand inside a loop or a branch");
  const DType dtype = call.dtype("dtype");
  const Shape shape = declared_shape(call);
  const bool is_flag =
      dtype == DType::boolean && may_equal(shape, {}) && names_training_flag(call.node.name);
  if (is_fed(call) || !is_flag) {
    return call.frame.translation.add_input(call.caller.name, dtype, shape);
  }
  const Wire inference = call.scalar(DType::boolean, 0);
  report_default(call, inference);
  return inference;
}

Items placeholder_with_default(Call& call) {
  const DType dtype = call.dtype("dtype");
  const Shape shape = declared_shape(call);
  const Item& fallback = call.item(0);
  if (is_fed(call)) return {call.frame.translation.add_input(call.caller.name, dtype, shape)};
  if (call.caller.depth == 1) report_default(call, call[0]);
  return {call.frame.read(fallback)};
}

// What an input pipeline would deliver is up to the user to give.
Items next_batch(Call& call) {
  require(call.frame.is_top(), "an iterator cannot be read inside a loop or a branch");
  call.ignore_operands(0, 1);
  call.ignore({"output_types", "output_shapes"});
  const Attribute* types = call.node.attribute("output_types");
  const Attribute* shapes = call.node.attribute("output_shapes");
  if (types == nullptr || shapes == nullptr || types->integers.size() != shapes->shapes.size()) {
    fail("it does not declare its outputs");
  }
  Items batch(types->integers.size());
  for (int port = 0; port < std::ssize(batch); ++port) {
    const std::optional<DType> dtype = dtype_for(types->integers[port]);
    if (!dtype || !call.wants(port)) continue;
    const std::string name = port == 0 ? call.caller.name : text(call.caller.name, ":", port);
    batch[port] = call.frame.translation.add_input(name, *dtype, shapes->shapes[port]);
  }
  return batch;
}

Items constant(Call& call) {
  call.ignore({"dtype"});
  const Constant value = call.tensor("value");
  Item item = call.constant(value);
  // Wider integers are sizes and indices.
  const DType dtype = value.dtype();
  if (!value.shape().empty() && (is_float(dtype) || (is_integer(dtype) && size_of(dtype) == 1))) {
    item.weight = std::make_shared<SourceWeight>(SourceWeight{call.caller.name, value});
  }
  return {item};
}

Items variable(Call& call) {
  Translation& translation = call.frame.translation;
  require(&call.body == &translation.definitions.body,
          "a function cannot have a variable of its own");
  // Variables has read the first two.
  call.ignore({"container", "shared_name", "debug_name", "allowed_devices"});
  const Shape shape = call.shape("shape");
  Item item;
  item.variable =
      &translation.variables.at(call.number, call.dtype("dtype"), shape, translation.builder);
  require(item.variable->problem.empty() || translation.is_startup, item.variable->problem);
  return {item};
}

// Reading a reference takes its value, whereas a handle stays one.
Item handed_on(const Call& call, const Item& item) {
  const bool stays =
      item.variable == nullptr || item.variable->is_handle || call.node.op.starts_with("Ref");
  return stays ? item : call.frame.read(item);
}

Items identity(Call& call) {
  call.ignore({"message"});
  return {handed_on(call, call.item(0))};
}

Items print(Call& call) {
  call.ignore({"first_n", "summarize"});
  call.ignore_operands(1, call.size());
  return identity(call);
}

Items identities(Call& call) { return call.operands(); }

void assert_that(const Call& call, Wire holds, std::string_view otherwise) {
  // What netlift cannot compute it cannot check, and the outputs need not depend on it.
  if (call.item(0).blocker) return;
  call.frame.add_assertion(holds,
                           text("\"", call.caller.name, "\" (", call.node.op, ") ", otherwise));
}

Items assertion(Call& call) {
  call.ignore({"summarize"});
  // The other operands are printed, and the first of them is usually the reason.
  call.ignore_operands(1, call.size());
  const Attribute* reason =
      call.size() < 2 ? nullptr : call.body.nodes[call.node.inputs[1].node].attribute("value");
  const bool has_reason =
      reason != nullptr && reason->texts.size() == 1 && !reason->texts[0].empty();
  assert_that(call, cast(call[0], DType::boolean),
              has_reason ? text("fails: ", reason->texts[0].substr(0, longest_reason)) : "fails");
  return {};
}

Items check_numerics(Call& call) {
  assert_that(call, compare(Relation::less, unary(UnaryFunction::abs, call[0]), HUGE_VAL),
              "finds NaN or infinity");
  return identity(call);
}

Wire ensure_shape(Call& call) {
  const Shape shape = call.shape("shape");
  require(may_equal(call[0].shape(), shape), "expected the shape ", shape, " but found ",
          call[0].shape());
  if (!shape.is_ranked()) return call[0];
  const Wire x = with_rank(call[0], shape.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!shape[axis].is_number()) continue;
    assert_that(call,
                compare(Relation::equal, size_of(x, axis), x.integers({shape[axis].number()})),
                text("expects the shape ", shape));
  }
  return x;
}

// After start-up every variable that can be read has a value.
Wire is_initialized(Call& call) {
  call.ignore({"dtype"});
  const Variable& variable = call.variable();
  const bool is_unset =
      !variable.problem.empty() && call[0].fact().constant == variable.initial->values;
  return call.scalar(DType::boolean, is_unset ? 0 : 1);
}

Items read_variable(Call& call) {
  call.ignore({"dtype"});
  call.variable();
  return {call.frame.read(call.item(0))};
}

Items write_variable(Call& call, Wire value) {
  call.ignore({"dtype", "validate_shape"});
  Item item = value;
  item.blocker = call.item(1).blocker;
  call.frame.write(call.variable(), item);
  return {call.item(0)};
}

Items no_effect(Call& call) {
  call.ignore({"output_stream", "end"});
  call.ignore_operands(0, call.node.op == "NoOp" ? 0 : 1);
  return {};
}

// These two are what is left when branches could not be cut out, and they need a constant.
Items switch_on_constant(Call& call) {
  const std::optional<double> condition = call[1].fact().scalar();
  if (!condition) fail("its condition is not constant, and no Merge joins its two sides");
  Items sides(2);
  sides[*condition != 0 ? 1 : 0] = handed_on(call, call.item(0));
  sides[*condition != 0 ? 0 : 1].is_dead = true;
  return sides;
}

Items merge_live(Call& call) {
  const Items inputs = call.operands();
  require(std::ranges::count(inputs, false, &Item::is_dead) <= 1,
          "it joins values that are not the two sides of one condition");
  const auto live = std::ranges::find(inputs, false, &Item::is_dead);
  if (live == inputs.end()) return {call.item(0), call.item(0)};
  return {*live, call.scalar(DType::int32, static_cast<double>(live - inputs.begin()))};
}

}  // namespace

Table source_ops() {
  const auto assign = +[](Call& call) { return write_variable(call, call[1]); };
  const auto add = +[](Call& call) { return write_variable(call, call[0] + call[1]); };
  const auto subtract = +[](Call& call) { return write_variable(call, call[0] - call[1]); };
  return {
      {"Assert", assertion},
      {"Assign", assign},
      {"AssignAdd", add},
      {"AssignAddVariableOp", add},
      {"AssignSub", subtract},
      {"AssignSubVariableOp", subtract},
      {"AssignVariableOp", assign},
      {"CheckNumerics", check_numerics},
      {"CheckNumericsV2", check_numerics},
      {"Const", constant},
      {"ControlTrigger", no_effect},
      {"DebugGradientIdentity", identity},
      {"DeepCopy", identity},
      {"DisableCopyOnRead", no_effect},
      {"EnsureShape", ensure_shape},
      {"GuaranteeConst", identity},
      {"HostConst", constant},
      {"Identity", identity},
      {"IdentityN", identities},
      {"IsVariableInitialized", is_initialized},
      {"IteratorGetNext", next_batch},
      {"IteratorGetNextSync", next_batch},
      {"Merge", merge_live},
      {"NoOp", no_effect},
      {"Placeholder", placeholder},
      {"PlaceholderV2", placeholder},
      {"PlaceholderWithDefault", placeholder_with_default},
      {"PreventGradient", identity},
      {"Print", print},
      {"PrintV2", no_effect},
      {"ReadVariableOp", read_variable},
      {"RefIdentity", identity},
      {"RefMerge", merge_live},
      {"RefSwitch", switch_on_constant},
      {"Snapshot", identity},
      {"StopGradient", identity},
      {"Switch", switch_on_constant},
      {"VarHandleOp", variable},
      {"VarIsInitializedOp", is_initialized},
      {"Variable", variable},
      {"VariableV2", variable},
  };
}

}  // namespace netlift::tensorflow
