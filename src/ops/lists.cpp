#include "ops/lists.h"

#include <algorithm>

#include "ops/rules.h"
#include "tensor/elements.h"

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

template <class ListOp>
void run_with_own_pool(const ListOp& op, Inputs in, Outputs out) {
  ListPool pool;
  out[0] = op.make(in, pool);
}

template <class ListOp>
void allocate_if_null(const ListOp& op, Inputs in, Tensor& output) {
  if (output) return;
  const Extents sizes = op.result_sizes(in);
  output = Tensor::uninitialized(op.dtype, {sizes.begin(), sizes.end()});
}

// An item as an operator takes it out. It has no bytes if it is unset, and so reads as zeros.
struct TakenItem {
  Extents sizes;
  std::span<const std::byte> bytes;

  void copy_bytes(std::size_t first, std::size_t count, std::byte* target) const {
    if (bytes.empty()) {
      std::fill_n(target, count, std::byte{});
    } else {
      std::copy_n(bytes.data() + first, count, target);
    }
  }
};

// The shape of an unset item is the declared one, or else that of another item.
TakenItem take_item(const List& list, std::int64_t index, DType dtype, const Shape& declared) {
  if (const std::optional<ListItem> item = list[index]) {
    if (item->dtype != dtype || !may_have_sizes(declared, item->shape)) {
      fail("the list holds ", item->dtype, " ", std::vector(item->shape.begin(), item->shape.end()),
           " but ", dtype, " ", declared, " was expected");
    }
    return {item->shape, item->bytes};
  }
  if (declared.is_fixed()) {
    TakenItem zeros;
    for (const Dim& dim : declared.dims()) zeros.sizes.push_back(dim.number());
    return zeros;
  }
  const std::optional<ListItem> other = list.last_written();
  require(other && may_have_sizes(declared, other->shape), "item ", index,
          " of the list is unset and its shape is not known");
  return {other->shape};
}

TakenItem item_asked_for(const ListGet& op, Inputs in) {
  const List& list = list_in(in[0]);
  return take_item(list, index_below(list.size(), in[1]), op.dtype, op.item);
}

// An item's sizes as a part of the joined tensor, which has one more axis if it is a stack.
Extents sizes_as_part(const ListJoin& op, const Extents& item) {
  if (!op.stacks) return item;
  const int axis = resolve_axis(op.axis, item.size() + 1);
  Extents sizes;
  for (int at = 0; at <= item.size(); ++at) {
    sizes.push_back(at == axis ? 1 : item[at < axis ? at : at - 1]);
  }
  return sizes;
}

Shape joined_shape(const ListJoin& op) {
  const Shape item = op.item.without_symbols();
  if (!item.is_ranked()) return Shape::unranked();
  if (!op.stacks) return item.with(op.axis, Dim::unknown());
  const int at = resolve_axis(op.axis, item.rank() + 1);
  return join(join(item.part(0, at), {Dim::unknown()}), item.part(at, item.rank()));
}

Extents sizes_of_no_items(const ListJoin& op) {
  if (!op.item.is_ranked()) return Extents::zeros(1);
  Extents item;
  for (const Dim& dim : op.item.dims()) item.push_back(dim.is_number() ? dim.number() : 0);
  Extents sizes = sizes_as_part(op, item);
  sizes[resolve_axis(op.axis, sizes.size())] = 0;
  return sizes;
}

}  // namespace

std::vector<DType> ListCreate::dtypes(Facts in) const {
  require(is_integer(in[0].dtype), "a list's length is an integer, not ", in[0].dtype);
  return {DType::list};
}

std::vector<Shape> ListCreate::shapes(Facts /*in*/) const { return {Shape::unranked()}; }

Tensor ListCreate::make(Inputs in, ListPool& pool) const {
  return pool.as_tensor(pool.make_list(index_below(max_list_length + 1, in[0])));
}

void ListCreate::run(Inputs in, Outputs out) const { run_with_own_pool(*this, in, out); }

std::vector<DType> ListFromTensor::dtypes(Facts in) const {
  require(in[0].dtype != DType::list && in[0].shape != Shape{},
          "only a tensor with an axis can become a list");
  return {DType::list};
}

std::vector<Shape> ListFromTensor::shapes(Facts /*in*/) const { return {Shape::unranked()}; }

Tensor ListFromTensor::make(Inputs in, ListPool& pool) const {
  const Tensor& x = in[0];
  require(x.rank() > 0, "only a tensor with an axis can become a list");
  const std::int64_t count = x.shape()[0];
  require(count <= max_list_length, "a list has at most ", max_list_length, " items");
  List list = pool.make_list(count);
  for (std::int64_t index = 0; index < count; ++index) {
    const std::size_t bytes = x.bytes().size() / count;
    list.set(index,
             {x.dtype(), std::span(x.shape()).subspan(1), x.bytes().subspan(index * bytes, bytes)},
             pool);
  }
  return pool.as_tensor(std::move(list));
}

void ListFromTensor::run(Inputs in, Outputs out) const { run_with_own_pool(*this, in, out); }

std::vector<DType> ListSet::dtypes(Facts in) const {
  require_list(in[0]);
  require(in[2].dtype != DType::list && is_integer(in[1].dtype),
          "a list takes a tensor at an integer index");
  return {DType::list};
}

std::vector<Shape> ListSet::shapes(Facts /*in*/) const { return {Shape::unranked()}; }

Tensor ListSet::make(Inputs in, ListPool& pool) const {
  List list = list_in(in[0]);
  list.set(index_below(grows ? max_list_length : list.size(), in[1]), ListItem::of(in[2]), pool);
  return pool.as_tensor(std::move(list));
}

void ListSet::run(Inputs in, Outputs out) const { run_with_own_pool(*this, in, out); }

std::vector<DType> ListSplice::dtypes(Facts in) const {
  require(in[0].dtype == DType::list && is_integer(in[1].dtype) &&
              (!in.has(2) || in[2].dtype != DType::list),
          "expected a list, an integer index and perhaps a tensor");
  return {DType::list};
}

std::vector<Shape> ListSplice::shapes(Facts /*in*/) const { return {Shape::unranked()}; }

Tensor ListSplice::make(Inputs in, ListPool& pool) const {
  require(in[1].size() == 1, "a list's index is one integer, not ", in[1].shape());
  const List& old = list_in(in[0]);
  const std::int64_t index = ElementReader<std::int64_t>(in[1])[0];
  const bool inserts = has_input(in, 2);
  const std::int64_t new_size = old.size() + (inserts ? 1 : -1);
  const std::int64_t last = std::max(old.size(), new_size) - 1;
  require(index >= 0 && index <= last, "the index ", index, " is out of range for a list of ",
          old.size());
  require(new_size <= max_list_length, "a list has at most ", max_list_length, " items");

  // A change at the end moves no other item.
  List list = index == last ? old : pool.make_list(new_size);
  for (std::int64_t from = 0; index != last && from < old.size(); ++from) {
    const std::optional<ListItem> item = old[from];
    if (!item || (!inserts && from == index)) continue;
    list.set(from < index ? from : from + new_size - old.size(), *item, pool);
  }
  if (inserts) list.set(index, ListItem::of(in[2]), pool);
  if (list.size() > new_size) list.pop_back(pool);
  return pool.as_tensor(std::move(list));
}

void ListSplice::run(Inputs in, Outputs out) const { run_with_own_pool(*this, in, out); }

std::vector<DType> ListLength::dtypes(Facts in) const {
  require_list(in[0]);
  return {DType::int64};
}

std::vector<Shape> ListLength::shapes(Facts /*in*/) const { return {Shape{}}; }

Extents ListLength::result_sizes(Inputs /*in*/) const { return {}; }

void ListLength::run(Inputs in, Outputs out) const {
  out[0].values<std::int64_t>()[0] = list_in(in[0]).size();
}

std::vector<DType> ListGet::dtypes(Facts in) const {
  require_list(in[0]);
  require(is_integer(in[1].dtype), "a list's index is an integer, not ", in[1].dtype);
  return {dtype};
}

std::vector<Shape> ListGet::shapes(Facts /*in*/) const { return {item.without_symbols()}; }

Extents ListGet::result_sizes(Inputs in) const { return item_asked_for(*this, in).sizes; }

void ListGet::run(Inputs in, Outputs out) const {
  allocate_if_null(*this, in, out[0]);
  item_asked_for(*this, in).copy_bytes(0, out[0].bytes().size(), out[0].bytes().data());
}

std::vector<DType> ListJoin::dtypes(Facts in) const {
  require_list(in[0]);
  return {dtype};
}

std::vector<Shape> ListJoin::shapes(Facts /*in*/) const { return {joined_shape(*this)}; }

Extents ListJoin::result_sizes(Inputs in) const {
  const List& list = list_in(in[0]);
  if (list.size() == 0) return sizes_of_no_items(*this);
  const Extents first = take_item(list, 0, dtype, item).sizes;
  Extents sizes = sizes_as_part(*this, first);
  const int at = resolve_axis(axis, sizes.size());
  for (std::int64_t index = 1; index < list.size(); ++index) {
    const Extents next = take_item(list, index, dtype, item).sizes;
    Extents part = sizes_as_part(*this, next);
    if (part.size() == sizes.size()) part[at] = sizes[at] = checked_add(sizes[at], part[at]);
    if (!std::ranges::equal(part, sizes)) {
      fail("cannot join ", std::vector(first.begin(), first.end()), " and ",
           std::vector(next.begin(), next.end()), " along axis ", axis);
    }
  }
  return sizes;
}

void ListJoin::run(Inputs in, Outputs out) const {
  allocate_if_null(*this, in, out[0]);
  if (out[0].size() == 0) return;
  const List& list = list_in(in[0]);
  // A row is all that lies from the joined axis on. Each item gives a piece of every row.
  const std::int64_t rows = split_at(out[0].shape(), resolve_axis(axis, out[0].rank())).outer;
  const std::size_t row_bytes = out[0].bytes().size() / rows;
  std::byte* column = out[0].bytes().data();
  for (std::int64_t index = 0; index < list.size(); ++index) {
    const TakenItem part = take_item(list, index, dtype, item);
    const std::size_t piece = product(part.sizes) / rows * size_of(dtype);
    for (std::int64_t row = 0; row < rows; ++row) {
      part.copy_bytes(row * piece, piece, column + row * row_bytes);
    }
    column += piece;
  }
}

}  // namespace netlift::ops
