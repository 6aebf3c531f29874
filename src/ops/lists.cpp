#include "ops/lists.h"

#include <algorithm>

#include "graph/infer.h"
#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/reshape.h"
#include "ops/rules.h"
#include "tensor/elements.h"
#include "tensor/list.h"

namespace netlift::ops {
namespace {

void require_list(const Fact& fact) {
  require(fact.dtype == DType::list, "expected a list of tensors but found ", fact.dtype);
}

std::int64_t index_below(std::int64_t limit, const Tensor& index) {
  require(is_integer(index.dtype()) && index.size() == 1,
          "a list's index or length is one integer, not ", index.dtype(), " ", index.shape());
  const std::int64_t value = ElementReader<std::int64_t>(index)[0];
  require(value >= 0 && value < limit, "the index or length ", value, " must lie between 0 and ",
          limit - 1);
  return value;
}

// An unset item reads as zeros. Their shape is the declared one, or else that of another item.
Tensor item_or_zeros(const std::vector<Tensor>& items, std::int64_t index, DType dtype,
                     const Shape& shape) {
  if (const Tensor& item = items[index]) {
    require(item.dtype() == dtype && may_equal(item.shape(), shape), "the list holds ",
            item.dtype(), " ", item.shape(), " but ", dtype, " ", shape, " was expected");
    return item;
  }
  if (shape.is_fixed()) return {dtype, shape.sizes()};
  const auto other = std::ranges::find_if(items, [](const Tensor& item) { return bool(item); });
  require(other != items.end(), "item ", index, " of the list is unset and its shape is not known");
  return {dtype, other->shape()};
}

Shape joined_shape(const ListJoin& op) {
  const Shape item = op.item.without_symbols();
  if (!item.is_ranked()) return Shape::unranked();
  if (!op.stacks) return item.with(op.axis, Dim::unknown());
  const int at = resolve_axis(op.axis, item.rank() + 1);
  return join(join(item.part(0, at), {Dim::unknown()}), item.part(at, item.rank()));
}

Tensor join_of_no_items(const ListJoin& op) {
  if (!op.item.is_ranked()) return {op.dtype, {0}};
  const Shape joined = joined_shape(op);
  std::vector<std::int64_t> shape;
  for (const Dim& dim : joined.dims()) shape.push_back(dim.is_number() ? dim.number() : 0);
  return {op.dtype, shape};
}

}  // namespace

std::vector<DType> ListCreate::dtypes(Facts in) const {
  require(is_integer(in[0].dtype), "a list's length is an integer, not ", in[0].dtype);
  return {DType::list};
}

std::vector<Shape> ListCreate::shapes(Facts /*in*/) const { return {Shape::unranked()}; }

void ListCreate::run(Inputs in, Outputs out) const {
  out[0] = make_list(std::vector<Tensor>(index_below(max_list_length + 1, in[0])));
}

std::vector<DType> ListFromTensor::dtypes(Facts in) const {
  require(in[0].dtype != DType::list && in[0].shape != Shape{},
          "only a tensor with an axis can become a list");
  return {DType::list};
}

std::vector<Shape> ListFromTensor::shapes(Facts /*in*/) const { return {Shape::unranked()}; }

void ListFromTensor::run(Inputs in, Outputs out) const {
  require(in[0].shape()[0] <= max_list_length, "a list has at most ", max_list_length, " items");
  std::vector<Tensor> items;
  for (std::int64_t index = 0; index < in[0].shape()[0]; ++index) {
    items.push_back(run_op(Gather{}, std::array{in[0], Tensor::of<std::int64_t>({}, {index})})[0]);
  }
  out[0] = make_list(std::move(items));
}

std::vector<DType> ListSet::dtypes(Facts in) const {
  require_list(in[0]);
  require(in[2].dtype != DType::list && is_integer(in[1].dtype),
          "a list takes a tensor at an integer index");
  return {DType::list};
}

std::vector<Shape> ListSet::shapes(Facts /*in*/) const { return {Shape::unranked()}; }

void ListSet::run(Inputs in, Outputs out) const {
  std::vector<Tensor> items = items_of(in[0]);
  const std::int64_t index = index_below(grows ? max_list_length : std::ssize(items), in[1]);
  items.resize(std::max(std::ssize(items), index + 1));
  // The input may be a view of memory that the runtime will reuse.
  items[index] = in[2].clone();
  out[0] = make_list(std::move(items));
}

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

std::vector<DType> ListLength::dtypes(Facts in) const {
  require_list(in[0]);
  return {DType::int64};
}

std::vector<Shape> ListLength::shapes(Facts /*in*/) const { return {Shape{}}; }

void ListLength::run(Inputs in, Outputs out) const {
  out[0].values<std::int64_t>()[0] = std::ssize(items_of(in[0]));
}

std::vector<DType> ListGet::dtypes(Facts in) const {
  require_list(in[0]);
  require(is_integer(in[1].dtype), "a list's index is an integer, not ", in[1].dtype);
  return {dtype};
}

std::vector<Shape> ListGet::shapes(Facts /*in*/) const { return {item.without_symbols()}; }

void ListGet::run(Inputs in, Outputs out) const {
  const std::vector<Tensor>& items = items_of(in[0]);
  set_output(item_or_zeros(items, index_below(std::ssize(items), in[1]), dtype, item), out[0]);
}

std::vector<DType> ListJoin::dtypes(Facts in) const {
  require_list(in[0]);
  return {dtype};
}

std::vector<Shape> ListJoin::shapes(Facts /*in*/) const { return {joined_shape(*this)}; }

void ListJoin::run(Inputs in, Outputs out) const {
  const std::vector<Tensor>& items = items_of(in[0]);
  std::vector<Tensor> parts;
  for (std::int64_t index = 0; index < std::ssize(items); ++index) {
    const Tensor part = item_or_zeros(items, index, dtype, item);
    parts.push_back(stacks ? run_op(Unsqueeze{{axis}}, std::array{part})[0] : part);
  }
  out[0] = parts.empty() ? join_of_no_items(*this) : run_op(Concat{axis}, parts)[0];
}

}  // namespace netlift::ops
