#pragma once

#include "postgres/server.h"

namespace netlift::postgres {

/// An SQL array of numbers, read in place. Valid until the SQL function returns.
class SqlArray {
 public:
  explicit SqlArray(Datum array);

  store::InputView view() const { return {{}, dtype_, std::span(sizes_).first(rank_), elements_}; }

 private:
  DType dtype_;
  std::size_t rank_;
  std::array<std::int64_t, MAXDIM> sizes_;
  const char* elements_;
};

/// A numeric[] as a tensor for an input of the dtype `wanted`. An input of integers gets every
/// digit, or the array is refused.
Tensor tensor_of_numerics(Datum array, DType wanted);

/// A tensor as a real[] of this shape. A scalar gives one element.
Datum real_array_of(const Tensor& tensor, std::span<const std::int64_t> shape);

}  // namespace netlift::postgres
