#include "ops/concat.h"

#include "ops/rules.h"
#include "tensor/strided.h"

namespace netlift::ops {

std::vector<DType> Concat::dtypes(Facts in) const { return {common_dtype(in, 0, in.size())}; }

std::vector<Shape> Concat::shapes(Facts in) const {
  const Shape& first = in[0].shape;
  const int joined = resolve_axis(axis, first.rank());
  std::vector<Dim> dims = first.dims();
  for (int index = 1; index < in.size(); ++index) {
    const Shape& part = in[index].shape;
    require(part.rank() == first.rank() && may_equal(part.with(joined, dims[joined]), dims),
            "cannot join ", first, " and ", part, " along axis ", joined);
    for (int i = 0; i < first.rank(); ++i) {
      dims[i] = i == joined ? dims[i] + part[i] : merge_dims(dims[i], part[i]);
    }
  }
  return {dims};
}

void Concat::run(Inputs in, Outputs out) const {
  const int joined = resolve_axis(axis, out[0].rank());
  Region target{0, strides_of(out[0].shape())};
  for (const Tensor& part : in) {
    copy_region(part.shape(), part, {0, strides_of(part.shape())}, out[0], target);
    target.offset += part.shape()[joined] * target.strides[joined];
  }
}

}  // namespace netlift::ops
