#include "ops/lists.h"
#include "read/paddle/ops/table.h"

// Tensor arrays, which are what Paddle makes of a Python list that a loop changes.
namespace netlift::paddle {
namespace {

Wire array_length(Wire array) { return emit(ops::ListLength{}, {array}); }

// A negative index counts from the end.
Wire array_index(Wire array, Wire index) {
  index = int64(reshape(index, {}));
  return select(index < 0, index + array_length(array), index);
}

// A program declares the sizes of the last item written, so only the rank is true of every item.
// Where Paddle does not know the shape it declares a scalar, so that counts as unknown.
Shape item_shape(const Declaration& result, int added_axes) {
  const bool is_known = result.shape.is_ranked() && result.shape.rank() > added_axes;
  return is_known ? Shape::unknown(result.shape.rank() - added_axes) : Shape::unranked();
}

Wire item_at(OpReader& op, Wire array, Wire index, std::string_view result = "Out") {
  const Declaration declared = op.declared_result(result);
  return emit(ops::ListGet{declared.dtype, item_shape(declared, 0)},
              {array, array_index(array, index)});
}

Wire create_array(OpReader& op) {
  op.ignore("dtype");
  return emit(ops::ListCreate{}, {op.scope().constant(Tensor(DType::int64, {}))});
}

// A protobuf program names the array only as the result.
Wire array_write(OpReader& op) {
  const Wire array = op.is_from_json() ? op.any_rank_input("Array") : op.earlier_result("Out");
  return emit(ops::ListSet{true},
              {array, array_index(array, op.any_rank_input("I")), op.any_rank_input()});
}

Wire array_read(OpReader& op) {
  op.variables("X_W");  // This operand only keeps the array alive for a gradient.
  return item_at(op, op.any_rank_input(), op.any_rank_input("I"));
}

Wire array_pop(OpReader& op) {
  const Wire array = op.any_rank_input();
  const Wire index = op.scalar("index", DType::int64, -1);
  op.set_output("Item", {item_at(op, array, index, "Item")});
  return emit(ops::ListSplice{}, {array, array_index(array, index)});
}

Wire array_to_tensor(OpReader& op) {
  const bool stacks = op.flag("use_stack");
  const Declaration declared = op.declared_result("Out");
  return emit(ops::ListJoin{declared.dtype, item_shape(declared, stacks ? 1 : 0), stacks,
                            op.integer("axis", 0)},
              {op.any_rank_input()});
}

}  // namespace

Wire slice_of_array(OpReader& op) {
  require(op.declared_result("Out").dtype != DType::list,
          "taking several items of a tensor array is not supported");
  op.ignore("axes decrease_axis");
  op.sizes("EndsTensor EndsTensorList ends");
  return item_at(op, op.any_rank_input("Input"),
                 op.required_sizes("StartsTensor StartsTensorList starts"));
}

OpFamily array_ops() {
  return {
      {"create_array", create_array, ""},
      {"array_write write_to_array", array_write, "Array X I"},
      {"array_read read_from_array", array_read, "X I"},
      {"slice_array_dense", slice_of_array, "Input starts"},
      {"array_pop", array_pop, "X", "Out Item"},
      {"array_length lod_array_length",
       [](OpReader& op) { return unsqueeze(array_length(op.any_rank_input()), {0}); }},
      {"array_to_tensor tensor_array_to_tensor", array_to_tensor},
  };
}

}  // namespace netlift::paddle
