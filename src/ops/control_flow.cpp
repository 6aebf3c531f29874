#include "ops/control_flow.h"

#include "ops/rules.h"

namespace netlift::ops {
namespace {

void check_operands(const Graph& graph, Facts in, int first) {
  require(graph.states().empty(), "a subgraph cannot have states");
  require(std::ssize(graph.inputs()) == in.size() - first, "a subgraph takes ",
          graph.inputs().size(), " operands but ", in.size() - first, " were given");
  for (int index = first; index < in.size(); ++index) {
    const auto& [name, value] = graph.inputs()[index - first];
    require(in[index].dtype == graph.dtype(value) && may_equal(in[index].shape, graph.shape(value)),
            "a subgraph takes \"", name, "\" as ", graph.dtype(value), " ", graph.shape(value),
            " but it is ", in[index].dtype, " ", in[index].shape);
  }
}

std::vector<DType> output_dtypes(const Graph& graph) {
  std::vector<DType> dtypes;
  for (const Port& output : graph.outputs()) dtypes.push_back(graph.dtype(output.value));
  return dtypes;
}

// The most precise shape that covers both `a` and `b`.
Shape covering_shape(const Shape& a, const Shape& b) {
  if (!a.is_ranked() || !b.is_ranked() || a.rank() != b.rank()) return Shape::unranked();
  std::vector<Dim> dims = a.without_symbols().dims();
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a[axis] != b[axis]) dims[axis] = Dim::unknown();
  }
  return dims;
}

}  // namespace

std::vector<DType> If::dtypes(Facts in) const {
  require_condition(in[0]);
  check_operands(*then_branch, in, 1);
  check_operands(*else_branch, in, 1);
  require(output_dtypes(*then_branch) == output_dtypes(*else_branch),
          "the two branches give different dtypes");
  return output_dtypes(*then_branch);
}

std::vector<Shape> If::shapes(Facts /*in*/) const {
  std::vector<Shape> shapes;
  for (std::size_t index = 0; index < then_branch->outputs().size(); ++index) {
    shapes.push_back(covering_shape(then_branch->shape(then_branch->outputs()[index].value),
                                    else_branch->shape(else_branch->outputs()[index].value)));
  }
  return shapes;
}

std::vector<DType> While::dtypes(Facts in) const {
  check_operands(*condition, in, 0);
  check_operands(*body, in, 0);
  require(output_dtypes(*condition) == std::vector{DType::boolean},
          "a loop's condition must give one bool");
  std::vector<DType> carried = output_dtypes(*body);
  for (int index = 0; index < std::ssize(carried); ++index) {
    require(carried[index] == in[index].dtype, "the loop turns \"", body->inputs()[index].name,
            "\" from ", in[index].dtype, " into ", carried[index]);
  }
  return carried;
}

std::vector<Shape> While::shapes(Facts /*in*/) const {
  std::vector<Shape> shapes;
  for (std::size_t index = 0; index < body->outputs().size(); ++index) {
    shapes.push_back(body->shape(body->inputs()[index].value).without_symbols());
  }
  return shapes;
}

}  // namespace netlift::ops
