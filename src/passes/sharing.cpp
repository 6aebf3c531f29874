#include "passes/sharing.h"

#include <algorithm>
#include <map>

#include "graph/infer.h"
#include "ops/cast.h"
#include "ops/concat.h"
#include "ops/gather.h"
#include "ops/range.h"
#include "ops/repeat.h"
#include "ops/reshape.h"
#include "ops/shape_of.h"
#include "ops/transpose.h"
#include "ops/unary.h"
#include "passes/match.h"
#include "passes/rules.h"
#include "tensor/extents.h"

namespace netlift::passes {
namespace {

// An operator's attributes as numbers, if it is one of those that exporters repeat.
std::optional<Axes> attributes_of(const Op& op) {
  const auto one = [](auto attribute) { return Axes{static_cast<std::int64_t>(attribute)}; };
  if (const auto* each = op.as<ops::Binary>()) return one(each->function);
  if (const auto* each = op.as<ops::Unary>()) return one(each->function);
  if (const auto* each = op.as<ops::Compare>()) return one(each->relation);
  if (const auto* each = op.as<ops::Cast>()) return one(each->to);
  if (const auto* each = op.as<ops::Concat>()) return one(each->axis);
  if (const auto* each = op.as<ops::Transpose>()) return each->order;
  if (const auto* each = op.as<ops::Squeeze>()) return each->axes;
  if (const auto* each = op.as<ops::Unsqueeze>()) return each->axes;
  if (const auto* each = op.as<ops::Reshape>()) return Axes{each->zero_copies, each->checked_axes};
  if (const auto* each = op.as<ops::Gather>())
    return Axes{each->axis, each->batch_axes, each->wraps_negative};
  if (const auto* each = op.as<ops::Slice>()) {
    Axes numbers = each->axes;
    numbers.insert(numbers.end(), each->steps.begin(), each->steps.end());
    numbers.push_back(std::ssize(each->axes));
    return numbers;
  }
  const bool has_none = op.as<ops::Select>() != nullptr || op.as<ops::Expand>() != nullptr ||
                        op.as<ops::Range>() != nullptr || op.as<ops::ShapeOf>() != nullptr;
  return has_none ? std::optional(Axes()) : std::nullopt;
}

// Finds the earlier node that has the same operator and inputs.
class CommonNodes {
 public:
  Value earliest_like(const Graph& graph, const Node& node) {
    std::optional<Axes> numbers = attributes_of(node.op);
    if (!numbers) return node.outputs[0];
    Axes inputs;
    for (const Value input : node.inputs) inputs.push_back(representative(graph, input).index);
    return nodes_
        .try_emplace({node.op.name(), std::move(*numbers), std::move(inputs)}, node.outputs[0])
        .first->second;
  }

 private:
  // Equal constants count as one value.
  Value representative(const Graph& graph, Value value) {
    if (!value || !graph.fact(value).constant) return value;
    return constants_.try_emplace(equal_.first_like(graph.fact(value).constant), value)
        .first->second;
  }

  std::map<std::tuple<std::string_view, Axes, Axes>, Value> nodes_;
  EqualConstants equal_;
  std::map<Constant, Value> constants_;
};

// Reads each free size from the first tensor that has it. Later tensors are then no longer needed
// for their shapes, which also lets them be fused away.
class SizeSources {
 public:
  void note_sizes_of(Wire x) {
    if (!x.shape().is_ranked()) return;
    for (int axis = 0; axis < x.rank(); ++axis) {
      const Dim& size = x.shape()[axis];
      if (!size.is_number()) sources_.try_emplace(to_string(size), Source{size, x, axis});
    }
  }

  // The one value that stands for a list of sizes, if all its elements are known in terms of them.
  Wire shared(Wire sizes) {
    const Fact& fact = sizes.fact();
    if (!fact.elements || sizes.rank() > 1 || std::ranges::any_of(*fact.elements, &Dim::is_unknown))
      return {};
    const auto [list, is_new] =
        lists_.try_emplace(text(fact.dtype, fact.shape, Shape(*fact.elements)));
    if (is_new) list->second = from_sources(sizes);
    // A symbol's name can look like a polynomial.
    return list->second.fact().elements == fact.elements ? list->second : Wire();
  }

 private:
  struct Source {
    Dim size;
    Wire tensor;
    int axis;
    Wire read;
  };

  Wire from_sources(Wire sizes) {
    std::vector<Size> parts;
    for (const Dim& size : sizes.fact().dims()) {
      if (size.is_number()) {
        parts.emplace_back(size.number());
        continue;
      }
      const auto found = sources_.find(to_string(size));
      if (found == sources_.end() || found->second.size != size) return sizes;
      Source& source = found->second;
      if (!source.read) source.read = size_of(source.tensor, source.axis);
      parts.emplace_back(source.read);
    }
    const Wire list = parts.size() == 1 ? std::get<Wire>(parts[0]) : size_list(sizes, parts);
    return cast(sizes.rank() == 0 ? squeeze(list, {0}) : list, sizes.dtype());
  }

  // By their text.
  std::map<std::string, Source> sources_;
  std::map<std::string, Wire> lists_;
};

}  // namespace

Constant EqualConstants::first_like(const Constant& constant) {
  if (!constant) return constant;
  Constant& first = firsts_[constant];
  if (!first) first = find_or_add(constant);
  return first;
}

Constant EqualConstants::find_or_add(const Constant& constant) {
  // Enough for the scale of a folded normalisation, which has one element for each channel.
  constexpr std::int64_t max_compared_elements = 4096;
  if (!constant.has_values() || constant.dtype() == DType::list) return constant;
  if (product(constant.shape()) <= max_compared_elements) {
    const Tensor tensor = constant.tensor();
    std::vector<std::byte> bytes(tensor.bytes().begin(), tensor.bytes().end());
    return by_content_.try_emplace({tensor.dtype(), tensor.shape(), std::move(bytes)}, constant)
        .first->second;
  }
  const auto* folding = constant.recipe().target<FoldingRecipe>();
  std::optional<Axes> attributes = folding != nullptr ? attributes_of(folding->op) : std::nullopt;
  if (!attributes) return constant;
  std::vector<Constant> sources;
  for (const Constant& source : constant.sources()) sources.push_back(first_like(source));
  return by_recipe_
      .try_emplace({folding->op.name(), std::move(*attributes), std::move(sources)}, constant)
      .first->second;
}

Graph share_repeated_work(const Graph& graph) {
  CommonNodes nodes;
  SizeSources sizes;
  bool has_begun = false;
  return rewrite(graph, [&](const RewriteSite& site) -> std::vector<Value> {
    if (!std::exchange(has_begun, true)) {
      for (const Port& input : site.graph.inputs()) sizes.note_sizes_of({site.graph, input.value});
    }
    if (site.outputs.size() != 1) return {};
    Wire result = result_of(site);
    if (is_constant(result)) return {site.graph.add_constant(result.fact().constant)};
    if (const Wire list = sizes.shared(result)) return {list.value()};
    if (const Wire checked = check_copying_reshape(site)) result = checked;
    result = {site.graph, nodes.earliest_like(site.graph, *site.graph.producer(result.value()))};
    sizes.note_sizes_of(result);
    return {result.value()};
  });
}

}  // namespace netlift::passes
