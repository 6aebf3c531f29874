#include "ops/reshape.h"

#include <algorithm>

#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {

std::vector<DType> Reshape::dtypes(Facts in) const { return {in[0].dtype}; }

std::vector<Shape> Reshape::shapes(Facts in) const {
  if (!in[1].shape.is_fixed()) return {Shape::unranked()};
  const Shape& x = in[0].shape;
  const Shape asked = in[1].dims();
  std::vector<Dim> dims = asked.dims();
  std::optional<int> open_axis;
  for (int axis = 0; axis < asked.rank(); ++axis) {
    Dim& dim = dims[axis];
    if (dim == 0 && zero_copies) {
      dim = x.is_ranked() ? x[axis] : Dim::unknown();
      require((checked_axes >> axis & 1U) == 0 || may_equal(dim, 0), ErrorKind::unsupported,
              "a computed size of 0 stands for the input's size of ", dim, " on axis ", axis);
    } else if (dim == -1) {
      require(!open_axis, "the shape ", asked, " leaves more than one size open");
      open_axis = axis;
      dim = 1;
    } else if (!dim.is_never_negative() &&
               !(x.is_ranked() && std::ranges::count(x.dims(), dim) > 0)) {
      require(!dim.is_number(), "the shape ", asked, " has a negative size");
      dim = Dim::unknown();  // It may turn out to be -1.
    }
  }
  const Dim size = x.is_ranked() ? x.size() : Dim::unknown();
  if (open_axis) {
    const Dim rest = Shape(dims).size();
    require(rest != 0, "cannot reshape ", x, " to ", asked, ": any size would do for -1");
    dims[*open_axis] = exact_div(size, rest);
  }
  require(may_equal(Shape(dims).size(), size), "cannot reshape ", x, " to ", asked);
  return {dims};
}

void Reshape::run(Inputs in, Outputs out) const { convert(in[0], out[0]); }

std::vector<DType> Squeeze::dtypes(Facts in) const { return {in[0].dtype}; }

std::vector<Shape> Squeeze::shapes(Facts in) const {
  const Shape& x = in[0].shape;
  const AxisSet dropped = axis_set(axes, x.rank());
  std::vector<Dim> dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!dropped[axis]) dims.push_back(x[axis]);
    require(!dropped[axis] || may_equal(x[axis], 1), "cannot drop axis ", axis, " of ", x);
  }
  return {dims};
}

void Squeeze::run(Inputs in, Outputs out) const { convert(in[0], out[0]); }

std::vector<DType> Unsqueeze::dtypes(Facts in) const { return {in[0].dtype}; }

std::vector<Shape> Unsqueeze::shapes(Facts in) const {
  const int rank = in[0].shape.rank() + static_cast<int>(axes.size());
  const AxisSet added = axis_set(axes, rank);
  std::vector<Dim> dims;
  dims.reserve(rank);
  for (int axis = 0, next = 0; axis < rank; ++axis)
    dims.push_back(added[axis] ? 1 : in[0].shape[next++]);
  return {dims};
}

void Unsqueeze::run(Inputs in, Outputs out) const { convert(in[0], out[0]); }

}  // namespace netlift::ops
