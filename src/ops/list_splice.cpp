#include "ops/list_splice.h"

#include "base/fail.h"
#include "ops/rules.h"
#include "tensor/elements.h"
#include "tensor/list.h"

namespace netlift::ops {

std::vector<DType> ListSplice::dtypes(Facts in) const {
  require(in[0].dtype == DType::list && is_integer(in[1].dtype) &&
              (!in.has(2) || in[2].dtype != DType::list),
          "expected a list, an integer index and perhaps a tensor");
  return {DType::list};
}

std::vector<Shape> ListSplice::shapes(Facts /*in*/) const { return {Shape::unranked()}; }

void ListSplice::run(Inputs in, Outputs out) const {
  require(in[1].size() == 1, "a list's index is one integer, not ", in[1].shape());
  std::vector<Tensor> items = items_of(in[0]);
  const std::int64_t index = ElementReader<std::int64_t>(in[1])[0];
  const bool inserts = has_input(in, 2);
  require(index >= 0 && index < std::ssize(items) + (inserts ? 1 : 0), "the index ", index,
          " is out of range for a list of ", items.size());
  if (inserts) {
    require(std::ssize(items) < max_list_length, "a list has at most ", max_list_length, " items");
    // The input may be a view of memory that the runtime will reuse.
    items.insert(items.begin() + index, in[2].clone());
  } else {
    items.erase(items.begin() + index);
  }
  out[0] = make_list(std::move(items));
}

}  // namespace netlift::ops
