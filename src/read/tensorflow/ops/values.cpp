// Inputs, constants, variables and assertions, and the ops that pass a value on unchanged.

#include <algorithm>
#include <cmath>

#include "base/option.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"
#include "read/tensorflow/training_flag.h"

namespace netlift::tensorflow {
namespace {

// Up to this version of the format, a placeholder's empty shape meant an unknown one.
constexpr int last_with_ambiguous_scalars = 21;

constexpr std::size_t max_reason_length = 200;

Shape declared_shape(NodeContext& node) {
  const Shape shape = node.shape("shape");
  const bool is_old = node.scope.translation.definitions.producer <= last_with_ambiguous_scalars;
  return is_old && shape == Shape{} && node.def.op != "PlaceholderV2" ? Shape::unranked() : shape;
}

bool is_fed(const NodeContext& node) {
  return node.scope.is_main_graph() &&
         is_fed_by_user(node.scope.translation.options, node.location.name);
}

void report_default(const NodeContext& node, Wire value) {
  const std::optional<double> number = value.fact().scalar();
  const std::string shown = !number ? "its default"
                            : value.dtype() != DType::boolean
                                ? text(std::round(*number * 1e6) / 1e6)
                            : *number != 0 ? "true"
                                           : "false";
  node.scope.translation.note(text("\"", node.location.name, "\" is ", shown,
                                   " unless it is given with ",
                                   option("inputs", node.location.name, "FILE")));
}

Wire read_placeholder(NodeContext& node) {
  require(node.scope.is_main_graph(), "a placeholder cannot stand inside a loop or a branch");
  const DType dtype = node.dtype("dtype");
  const Shape shape = declared_shape(node);
  const bool is_flag =
      dtype == DType::boolean && may_equal(shape, {}) && names_training_flag(node.def.name);
  if (is_fed(node) || !is_flag) {
    return node.scope.translation.add_input(node.location.name, dtype, shape);
  }
  const Wire inference = node.scalar(DType::boolean, 0);
  report_default(node, inference);
  return inference;
}

EdgeValues read_placeholder_with_default(NodeContext& node) {
  const DType dtype = node.dtype("dtype");
  const Shape shape = declared_shape(node);
  const EdgeValue& fallback = node.operand(0);
  if (is_fed(node)) return {node.scope.translation.add_input(node.location.name, dtype, shape)};
  if (node.location.depth == 1) report_default(node, node[0]);
  return {node.scope.read(fallback)};
}

// netlift does not run tf.data pipelines. The iterator's outputs become inputs of the model.
EdgeValues read_iterator_get_next(NodeContext& node) {
  require(node.scope.is_main_graph(), "an iterator cannot be read inside a loop or a branch");
  node.ignore_operands(0, 1);
  node.ignore("output_types output_shapes");
  const Attribute* types = node.def.attribute("output_types");
  const Attribute* shapes = node.def.attribute("output_shapes");
  if (types == nullptr || shapes == nullptr || types->integers.size() != shapes->shapes.size()) {
    fail("it does not declare its outputs");
  }
  EdgeValues batch(types->integers.size());
  for (int port = 0; port < std::ssize(batch); ++port) {
    const std::optional<DType> dtype = dtype_for(types->integers[port]);
    if (!dtype || !node.wants(port)) continue;
    const std::string name = port == 0 ? node.location.name : text(node.location.name, ":", port);
    batch[port] = node.scope.translation.add_input(name, *dtype, shapes->shapes[port]);
  }
  return batch;
}

EdgeValues read_const(NodeContext& node) {
  node.ignore("dtype");
  const Constant tensor = node.get("value", &AttributeView::tensor);
  EdgeValue value = node.constant(tensor);
  // Only float and 8-bit tensors are listed as weights. Wider integers are sizes and indices.
  const DType dtype = tensor.dtype();
  if (!tensor.shape().empty() && (is_float(dtype) || (is_integer(dtype) && size_of(dtype) == 1))) {
    value.weight = std::make_shared<SourceWeight>(SourceWeight{node.location.name, tensor});
  }
  return {value};
}

EdgeValues read_variable_declaration(NodeContext& node) {
  Translation& translation = node.scope.translation;
  require(&node.body == &translation.definitions.body,
          "a function cannot have a variable of its own");
  // The class Variables has already used the first two of these.
  node.ignore("container shared_name debug_name allowed_devices");
  const Shape shape = node.shape("shape");
  EdgeValue value;
  value.variable =
      &translation.variables.at(node.index, node.dtype("dtype"), shape, translation.builder);
  if (value.variable->error && !translation.is_startup) fail(*value.variable->error);
  return {value};
}

// An Identity of a reference takes its current value. A resource handle is passed on as a handle,
// and so is a reference through a Ref op.
EdgeValue forwarded(const NodeContext& node, const EdgeValue& value) {
  const bool stays =
      value.variable == nullptr || value.variable->is_handle || node.def.op.starts_with("Ref");
  return stays ? value : node.scope.read(value);
}

EdgeValues read_identity(NodeContext& node) {
  node.ignore("message");
  return {forwarded(node, node.operand(0))};
}

EdgeValues read_print(NodeContext& node) {
  node.ignore("first_n summarize");
  node.ignore_operands(1, node.size());
  return read_identity(node);
}

EdgeValues read_identity_n(NodeContext& node) { return node.operands(); }

void assert_that(const NodeContext& node, Wire holds, std::string_view otherwise) {
  // An assertion on a value that netlift cannot compute is dropped, so that it does not block
  // outputs that are otherwise fine.
  if (node.operand(0).blocker) return;
  node.scope.add_assertion(holds,
                           text("\"", node.location.name, "\" (", node.def.op, ") ", otherwise));
}

EdgeValues read_assert(NodeContext& node) {
  node.ignore("summarize");
  // TensorFlow prints the other operands on failure. The first of them is usually the message.
  node.ignore_operands(1, node.size());
  const Attribute* reason =
      node.size() < 2 ? nullptr : node.body.nodes[node.def.inputs[1].node].attribute("value");
  const bool has_reason =
      reason != nullptr && reason->texts.size() == 1 && !reason->texts[0].empty();
  assert_that(
      node, to_bool(node[0]),
      has_reason ? text("fails: ", reason->texts[0].substr(0, max_reason_length)) : "fails");
  return {};
}

EdgeValues read_check_numerics(NodeContext& node) {
  assert_that(node, abs(node[0]) < HUGE_VAL, "finds NaN or infinity");
  return read_identity(node);
}

Wire read_ensure_shape(NodeContext& node) {
  const Shape shape = node.shape("shape");
  require(may_equal(node[0].shape(), shape), "expected the shape ", shape, " but found ",
          node[0].shape());
  if (!shape.is_ranked()) return node[0];
  const Wire x = with_rank(node[0], shape.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!shape[axis].is_number()) continue;
    assert_that(node, equal(size_of(x, axis), x.integers({shape[axis].number()})),
                text("expects the shape ", shape));
  }
  return x;
}

// After start-up every variable that can be read has a value.
Wire read_is_initialized(NodeContext& node) {
  node.ignore("dtype");
  const Variable& variable = node.variable();
  const bool is_unset = variable.error && node[0].fact().constant == variable.initial->values;
  return node.scalar(DType::boolean, is_unset ? 0 : 1);
}

EdgeValues read_variable(NodeContext& node) {
  node.ignore("dtype");
  node.variable();
  return {node.scope.read(node.operand(0))};
}

EdgeValues write_variable(NodeContext& node, Wire assigned) {
  node.ignore("dtype validate_shape");
  EdgeValue value = assigned;
  value.blocker = node.operand(1).blocker;
  node.scope.write(node.variable(), value);
  return {node.operand(0)};
}

EdgeValues read_no_op(NodeContext& node) {
  node.ignore("output_stream end");
  node.ignore_operands(0, node.def.op == "NoOp" ? 0 : 1);
  return {};
}

// A Switch or a Merge gets here only if it could not be converted to an If. It is then supported
// only with a constant condition.
EdgeValues read_switch(NodeContext& node) {
  const std::optional<double> condition = node[1].fact().scalar();
  if (!condition) fail("its condition is not constant, and no Merge joins its two sides");
  EdgeValues sides(2);
  sides[*condition != 0 ? 1 : 0] = forwarded(node, node.operand(0));
  sides[*condition != 0 ? 0 : 1].is_dead = true;
  return sides;
}

EdgeValues read_merge(NodeContext& node) {
  const EdgeValues inputs = node.operands();
  require(std::ranges::count(inputs, false, &EdgeValue::is_dead) <= 1,
          "it joins values that are not the two sides of one condition");
  const auto live = std::ranges::find(inputs, false, &EdgeValue::is_dead);
  if (live == inputs.end()) return {node.operand(0), node.operand(0)};
  return {*live, node.scalar(DType::int32, static_cast<double>(live - inputs.begin()))};
}

}  // namespace

Family values_ops() {
  const auto assign = +[](NodeContext& node) { return write_variable(node, node[1]); };
  const auto add = +[](NodeContext& node) { return write_variable(node, node[0] + node[1]); };
  const auto subtract = +[](NodeContext& node) { return write_variable(node, node[0] - node[1]); };
  return {
      {"Assert", read_assert},
      {"Assign AssignVariableOp", assign},
      {"AssignAdd AssignAddVariableOp", add},
      {"AssignSub AssignSubVariableOp", subtract},
      {"CheckNumerics CheckNumericsV2", read_check_numerics},
      {"Const HostConst", read_const},
      {"ControlTrigger DisableCopyOnRead NoOp PrintV2", read_no_op},
      {"DebugGradientIdentity DeepCopy GuaranteeConst Identity PreventGradient RefIdentity "
       "Snapshot StopGradient",
       read_identity},
      {"EnsureShape", read_ensure_shape},
      {"IdentityN", read_identity_n},
      {"IsVariableInitialized VarIsInitializedOp", read_is_initialized},
      {"IteratorGetNext IteratorGetNextSync", read_iterator_get_next},
      {"Merge RefMerge", read_merge},
      {"Placeholder PlaceholderV2", read_placeholder},
      {"PlaceholderWithDefault", read_placeholder_with_default},
      {"Print", read_print},
      {"ReadVariableOp", read_variable},
      {"RefSwitch Switch", read_switch},
      {"VarHandleOp Variable VariableV2", read_variable_declaration},
  };
}

}  // namespace netlift::tensorflow
