#include "read/paddle/ops/arrays.h"

#include "ops/lists.h"
#include "read/paddle/ops/table.h"

// Tensor arrays, which are what Paddle makes of a Python list that a loop changes.
namespace netlift::paddle {
namespace {

Wire array_length(Wire array) { return emit(ops::ListLength{}, {array}); }

// A negative index counts from the end.
Wire array_index(Wire array, Wire index) {
  index = cast(reshape(index, {}), DType::int64);
  return select(index < 0, index + array_length(array), index);
}

// The sizes that a program declares for an item are those of the last one written, so only the rank
// holds for all. Where Paddle cannot tell, it declares a scalar.
Shape item_shape(const Declaration& result, int added_axes) {
  const bool is_known = result.shape.is_ranked() && result.shape.rank() > added_axes;
  return is_known ? Shape::unknown(result.shape.rank() - added_axes) : Shape::unranked();
}

Wire item_at(Call& op, Wire array, Wire index, std::string_view result = "Out") {
  const Declaration declared = op.declared_result(result);
  return emit(ops::ListGet{declared.dtype, item_shape(declared, 0)},
              {array, array_index(array, index)});
}

Wire create_array(Call& op) {
  op.ignore("dtype");
  return emit(ops::ListCreate{}, {op.scope().constant(Tensor(DType::int64, {}))});
}

// A protobuf program names the array only as the result.
Wire array_write(Call& op) {
  const Wire array = op.is_from_json() ? op.elements("Array") : op.earlier_result("Out");
  return emit(ops::ListSet{true}, {array, array_index(array, op.elements("I")), op.elements()});
}

Wire array_read(Call& op) {
  op.variables("X_W");  // It only keeps the array alive for a gradient.
  return item_at(op, op.elements(), op.elements("I"));
}

Wire array_pop(Call& op) {
  const Wire array = op.elements();
  const Wire index = op.scalar("index", DType::int64, -1);
  op.give("Item", {item_at(op, array, index, "Item")});
  return emit(ops::ListSplice{}, {array, array_index(array, index)});
}

Wire array_to_tensor(Call& op) {
  const bool stacks = op.flag("use_stack");
  const Declaration declared = op.declared_result("Out");
  return emit(ops::ListJoin{declared.dtype, item_shape(declared, stacks ? 1 : 0), stacks,
                            op.integer("axis", 0)},
              {op.elements()});
}

}  // namespace

Wire slice_of_array(Call& op) {
  require(op.declared_result("Out").dtype != DType::list,
          "taking several items of a tensor array is not supported");
  op.ignore("axes decrease_axis");
  op.sizes("EndsTensor EndsTensorList ends");
  return item_at(op, op.elements("Input"),
                 op.required_sizes("StartsTensor StartsTensorList starts"));
}

Entries array_ops() {
  return {
      {"create_array", create_array, ""},
      {"array_write write_to_array", array_write, "Array X I"},
      {"array_read read_from_array", array_read, "X I"},
      {"slice_array_dense", slice_of_array, "Input starts"},
      {"array_pop", array_pop, "X", "Out Item"},
      {"array_length lod_array_length",
       [](Call& op) { return unsqueeze(array_length(op.elements()), {0}); }},
      {"array_to_tensor tensor_array_to_tensor", array_to_tensor},
  };
}

}  // namespace netlift::paddle
