#include "tensor/shape.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "base/fail.h"
#include "base/option.h"
#include "tensor/extents.h"

namespace netlift {
namespace {

// The size to which two different free sizes broadcast. It is a symbol named after the set of all
// that went into it, such as "?(a|b)". So broadcasting it with either of them again gives the same
// size, and the layers of a transformer, which each add the same mask, all have one shape.
Dim broadcast_free_sizes(const Dim& x, const Dim& y) {
  constexpr std::size_t most_members = 8;
  std::set<std::string> members;
  for (const Dim* dim : {&x, &y}) {
    const std::string name = dim->symbol_name().value_or("|");
    if (name.starts_with("?(") && name.ends_with(')')) {
      std::istringstream list(name.substr(2, name.size() - 3));
      for (std::string member; std::getline(list, member, '|');) members.insert(member);
    } else if (name.find('|') == std::string::npos) {
      members.insert(name);
    } else {
      return Dim::unknown();
    }
  }
  if (members.size() > most_members) return Dim::unknown();
  std::string name;
  for (const std::string& member : members) name += text(name.empty() ? "?(" : "|", member);
  return Dim::symbol(name + ')');
}

}  // namespace

Shape Shape::unranked() {
  Shape shape;
  shape.ranked_ = false;
  return shape;
}

Shape Shape::unknown(std::int64_t rank) {
  require(rank >= 0 && std::cmp_less_equal(rank, Tensor::max_rank), "a tensor has at most ",
          Tensor::max_rank, " axes, not ", rank);
  return std::vector<Dim>(rank, Dim::unknown());
}

bool Shape::is_fixed() const { return ranked_ && std::ranges::all_of(dims_, &Dim::is_number); }

Shape Shape::without_symbols() const {
  Shape result = *this;
  for (Dim& dim : result.dims_) {
    if (!dim.is_number()) dim = Dim::unknown();
  }
  return result;
}

const std::vector<Dim>& Shape::dims() const {
  if (!ranked_)
    fail("the number of axes is not known; give the inputs' shapes with ", option("shapes"));
  return dims_;
}

const Dim& Shape::operator[](std::int64_t axis) const { return dims_[resolve_axis(axis, rank())]; }

Shape Shape::with(std::int64_t axis, Dim size) const {
  Shape result = *this;
  result.dims_[resolve_axis(axis, rank())] = std::move(size);
  return result;
}

Shape Shape::part(int begin, int end) const {
  require(0 <= begin && begin <= end && end <= rank(), "the shape ", *this, " has too few axes");
  return std::vector<Dim>(dims_.begin() + begin, dims_.begin() + end);
}

Dim Shape::size() const {
  Dim result = 1;
  for (const Dim& dim : dims()) result = result * dim;
  return result;
}

std::vector<std::int64_t> Shape::sizes() const {
  std::vector<std::int64_t> result;
  for (const Dim& dim : dims()) result.push_back(dim.number());
  return result;
}

Shape join(const Shape& a, const Shape& b) {
  std::vector<Dim> dims = a.dims();
  dims.insert(dims.end(), b.dims().begin(), b.dims().end());
  return dims;
}

bool may_equal(const Shape& a, const Shape& b) {
  if (!a.is_ranked() || !b.is_ranked()) return true;
  return std::ranges::equal(a.dims(), b.dims(),
                            [](const Dim& x, const Dim& y) { return may_equal(x, y); });
}

bool may_have_sizes(const Shape& shape, std::span<const std::int64_t> sizes) {
  const auto fits = [](const Dim& dim, std::int64_t size) { return may_equal(dim, size); };
  return !shape.is_ranked() || std::ranges::equal(shape.dims(), sizes, fits);
}

Shape broadcast(const Shape& a, const Shape& b) {
  if (!a.is_ranked() || !b.is_ranked()) return Shape::unranked();
  std::vector<Dim> dims;
  for (int axis = -std::max(a.rank(), b.rank()); axis < 0; ++axis) {
    const Dim x = -axis <= a.rank() ? a[axis] : Dim(1);
    const Dim y = -axis <= b.rank() ? b[axis] : Dim(1);
    if (x == 1 || y == 1) {
      dims.push_back(x == 1 ? y : x);
      continue;
    }
    require(may_equal(x, y), "the shapes ", a, " and ", b, " do not broadcast together");
    // Of two different free sizes, either may turn out to be 1.
    dims.push_back(x == y || x.is_number() || y.is_number() ? merge_dims(x, y)
                                                            : broadcast_free_sizes(x, y));
  }
  return dims;
}

std::string to_string(const Shape& shape) {
  if (!shape.is_ranked()) return "[...]";
  std::string result = "[";
  for (const Dim& dim : shape.dims()) result += text(result.size() > 1 ? ", " : "", dim);
  return result + "]";
}

}  // namespace netlift
