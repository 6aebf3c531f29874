#include "ops/lists.h"

#include <map>

#include "passes/match.h"
#include "passes/rules.h"

namespace netlift::passes {
namespace {

std::optional<std::int64_t> index_in(Wire x) {
  const std::optional<Axes> values = x.fact().integers();
  if (!values || values->size() != 1 || values->front() < 0 ||
      values->front() >= ops::max_list_length)
    return std::nullopt;
  return values->front();
}

// A list that is a chain of writes at constant places onto a new list or a tensor's rows.
struct KnownList {
  std::int64_t length = 0;
  std::map<std::int64_t, Wire> written;
  Wire rows;

  Wire item(std::int64_t index) const {
    if (written.contains(index)) return written.at(index);
    return rows && index < rows.shape()[0].number() ? pick(rows, 0, index) : Wire();
  }
};

std::optional<KnownList> trace_list(Wire list) {
  KnownList known;
  std::int64_t length_needed = 0;
  for (auto set = match<ops::ListSet>(list); set; set = match<ops::ListSet>(list)) {
    const std::optional<std::int64_t> index = index_in(set.inputs[1]);
    if (!index) return std::nullopt;
    known.written.emplace(*index, set.inputs[2]);
    std::int64_t& bound = set->grows ? known.length : length_needed;
    bound = std::max(bound, *index + 1);
    list = set.inputs[0];
  }
  std::optional<std::int64_t> first_length;
  if (const auto create = match<ops::ListCreate>(list)) first_length = index_in(create.inputs[0]);
  if (const auto from = match<ops::ListFromTensor>(list)) {
    known.rows = from.inputs[0];
    const Shape& shape = known.rows.shape();
    if (shape.is_ranked() && shape[0].is_number()) first_length = shape[0].number();
  }
  // A write out of range is left for the run to refuse.
  if (!first_length || *first_length < length_needed) return std::nullopt;
  known.length = std::max(known.length, *first_length);
  return known;
}

Wire if_declared(Wire item, DType dtype, const Shape& shape) {
  return item && item.dtype() == dtype && may_equal(item.shape(), shape) ? item : Wire();
}

// Walks back only as far as the write, since an unrolled loop reads on every round.
Wire got(const Match<ops::ListGet>& get) {
  const std::optional<std::int64_t> index = index_in(get.inputs[1]);
  if (!index) return {};
  Wire list = get.inputs[0];
  for (auto set = match<ops::ListSet>(list); set; set = match<ops::ListSet>(list)) {
    if (!index_in(set.inputs[1])) return {};
    if (index_in(set.inputs[1]) == index) return if_declared(set.inputs[2], get->dtype, get->item);
    list = set.inputs[0];
  }
  const std::optional<KnownList> known = trace_list(list);
  return known ? if_declared(known->item(*index), get->dtype, get->item) : Wire();
}

Wire joined(const Match<ops::ListJoin>& node) {
  if (const auto from = match<ops::ListFromTensor>(node.inputs[0]);
      from && node->stacks && node->axis == 0) {
    return if_declared(from.inputs[0], node->dtype,
                       node->item.is_ranked() ? join({Dim::unknown()}, node->item) : node->item);
  }
  const std::optional<KnownList> known = trace_list(node.inputs[0]);
  if (!known) return {};
  std::vector<Wire> items;
  for (std::int64_t index = 0; index < known->length; ++index) {
    items.push_back(if_declared(known->item(index), node->dtype, node->item));
    if (!items.back()) return {};
  }
  if (items.empty()) return {};
  return node->stacks ? stack(items, node->axis) : concat(items, node->axis);
}

}  // namespace

Wire resolve_list(const RewriteSite& site) {
  if (const auto get = match<ops::ListGet>(site)) return got(get);
  if (const auto join = match<ops::ListJoin>(site)) return joined(join);
  if (const auto length = match<ops::ListLength>(site)) {
    const std::optional<KnownList> known = trace_list(length.inputs[0]);
    if (known) return length.inputs[0].constant(Tensor::of<std::int64_t>({}, {known->length}));
  }
  return {};
}

}  // namespace netlift::passes
