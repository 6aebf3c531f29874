#include "model/feed.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/fail.h"
#include "base/text/suggestion.h"
#include "tensor/elements.h"

namespace netlift {
namespace {

std::vector<std::string> input_names(const Graph& graph) {
  std::vector<std::string> names;
  for (const Port& input : graph.inputs()) names.push_back(input.name);
  return names;
}

// On x86-64 and Arm64 Linux a long double holds every 64-bit integer.
using Exact = std::complex<long double>;

template <class Wide>
Exact exact(Wide value) {
  if constexpr (std::is_same_v<Wide, Complex>) {
    return Exact(value);
  } else {
    return static_cast<long double>(value);
  }
}

// The commonest conversions, of integers and of NumPy's doubles, need no slow comparison.
bool is_plainly_faithful(DType from, const Tensor& result) {
  if (result.dtype() != DType::float32) return false;
  if (from != DType::float64) return from != DType::complex64;
  return std::ranges::none_of(result.values<float>(), [](float x) { return std::isinf(x); });
}

Tensor converted(const std::string& name, const Tensor& given, DType dtype) {
  Tensor result = given.cast(dtype);
  if (is_plainly_faithful(given.dtype(), result)) return result;
  // As in the frameworks, a float input takes the nearest value to any real number.
  const bool rounds =
      given.dtype() != DType::complex64 && (is_float(dtype) || dtype == DType::complex64);
  with_wide_type(given.dtype(), [&]<class From>(From) {
    with_wide_type(dtype, [&]<class To>(To) {
      const ElementReader<From> source(given);
      const ElementReader<To> target(result);
      for (std::int64_t index = 0; index < given.size(); ++index) {
        const Exact before = exact(source[index]);
        const Exact after = exact(target[index]);
        // One 1.0 in a list, or one gap in a column, turns all its integers into float64.
        require(rounds || given.dtype() != DType::float64 || before != after ||
                    std::abs(before.real()) < 0x1p53,
                "input \"", name, "\" must be ", dtype, " but float64 was given, in which element ",
                index, " is so large that it may have been rounded; give integers only");
        if (rounds ? std::isinf(before.real()) == std::isinf(after.real()) : before == after) {
          continue;
        }
        std::string value = "a complex number";
        if constexpr (!std::is_same_v<From, Complex>) value = text(source[index]);
        fail("input \"", name, "\" must be ", dtype, " but ", given.dtype(),
             " was given, and converting would change element ", index, " (", value, ")");
      }
    });
  });
  return result;
}

// True if `sizes` suit the axes of `declared` from `first` on.
bool suits(const std::vector<std::int64_t>& sizes, const Shape& declared, int first) {
  return first <= declared.rank() &&
         std::ranges::equal(sizes, std::span(declared.dims()).subspan(first),
                            [](std::int64_t size, const Dim& dim) { return may_equal(size, dim); });
}

Tensor shaped(const std::string& name, const Tensor& given, const Shape& declared) {
  if (!declared.is_ranked() || suits(given.shape(), declared, 0)) return given;
  require(suits(given.shape(), declared, 1) && may_equal(declared[0], 1), "input \"", name,
          "\" must have the shape ", declared, " but ", given.shape(), " was given");
  std::vector<std::int64_t> sizes = given.shape();
  sizes.insert(sizes.begin(), 1);
  return given.reshaped(std::move(sizes));
}

}  // namespace

Feed::Feed(const Network& network)
    : network_(network),
      input_index_(network.graph),
      unneeded_inputs_(network.unneeded_inputs.begin(), network.unneeded_inputs.end()),
      tensors_(network.graph.inputs().size()) {
  std::map<std::string, Axis> first_uses;
  for (std::size_t input = 0; input < tensors_.size(); ++input) {
    const Shape& shape = network.graph.shape(network.graph.inputs()[input].value);
    for (int axis = 0; shape.is_ranked() && axis < shape.rank(); ++axis) {
      const std::optional<std::string> symbol = shape[axis].symbol_name();
      if (!symbol) continue;
      const Axis use{input, axis, *symbol};
      const auto [first, is_new] = first_uses.emplace(*symbol, use);
      if (!is_new) shared_sizes_.emplace_back(first->second, use);
    }
  }
}

std::span<const Tensor> Feed::fill(std::span<const Tensor> given) {
  if (given.size() != tensors_.size()) {
    fail("the model takes ", tensors_.size(), tensors_.size() == 1 ? " input (" : " inputs (",
         quoted_list(input_names(network_.graph)), ") but was given ", given.size());
  }
  std::ranges::copy(given, tensors_.begin());
  return checked();
}

std::span<const Tensor> Feed::fill(std::span<const NamedTensor> given) {
  clear();
  for (const auto& [name, tensor] : given) {
    if (unneeded_inputs_.contains(name)) continue;
    Tensor& place = tensors_[input_index_[name]];
    require(!place, "input \"", name, "\" was given twice");
    place = tensor;
  }
  return checked();
}

void Feed::clear() { std::ranges::fill(tensors_, Tensor()); }

std::span<const Tensor> Feed::checked() {
  const Graph& graph = network_.graph;
  std::string missing;
  for (std::size_t index = 0; index < tensors_.size(); ++index) {
    const auto& [name, value] = graph.inputs()[index];
    Tensor& tensor = tensors_[index];
    if (!tensor) {
      missing += text(missing.empty() ? "" : " or ", "input \"", name, "\" (", graph.dtype(value),
                      " ", graph.shape(value), ")");
      continue;
    }
    tensor = shaped(name, tensor, graph.shape(value));
    if (tensor.dtype() != graph.dtype(value)) tensor = converted(name, tensor, graph.dtype(value));
  }
  require(missing.empty(), "nothing was given for ", missing);
  for (const auto& [a, b] : shared_sizes_) require_same_size(a, b);
  return tensors_;
}

void Feed::require_same_size(const Axis& a, const Axis& b) const {
  const std::vector<Port>& inputs = network_.graph.inputs();
  const std::int64_t first = tensors_[a.input].shape()[a.axis];
  const std::int64_t second = tensors_[b.input].shape()[b.axis];
  require(first == second, "the size \"", a.symbol, "\" is ", first, " in input \"",
          inputs[a.input].name, "\" ", tensors_[a.input].shape(), " but ", second, " in input \"",
          inputs[b.input].name, "\" ", tensors_[b.input].shape());
}

}  // namespace netlift
