#include "runtime/description.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/fail.h"

namespace netlift::runtime {
namespace {

// clang-format off
constexpr std::array<std::string_view, static_cast<int>(Kernel::reference) + 1> kernel_names{
    "dense", "matmul", "conv", "transposed conv", "winograd conv", "line winograd conv", "depthwise", "attention",
    "simple rnn", "lstm", "gru", "reset-first gru",
    "max pool", "mean pool", "normalize", "softmax", "log softmax", "sum", "mean", "min", "max", "resize",
    "transpose", "concat", "copy", "pad", "gather", "scatter", "range", "scan", "top k", "fourier", "half cast",
    "view", "chain", "reference"};

constexpr std::array<std::string_view, static_cast<int>(Extent::opaque) + 1> extent_names{
    "batch", "rows", "depth", "columns", "groups", "filters", "runs", "copied",
    "lines", "width", "taps", "across", "stride", "dilation", "channels", "multiplier", "side", "patches", "blocks", "time",
    "outer", "length", "inner", "elements", "inputs", "outputs", "planes", "step", "parts", "last", "macs", "keys",
    "weights",
    "reads", "writes", "model_kb", "model_mmacs", "bands", "opaque"};
// clang-format on

static_assert(kernel_names.back() == "reference" && extent_names.back() == "opaque");

template <class Enum, class Names>
std::optional<Enum> find_named(const Names& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string_view name_of(Kernel kernel) { return kernel_names[static_cast<int>(kernel)]; }
std::string_view name_of(Extent extent) { return extent_names[static_cast<int>(extent)]; }

std::optional<Kernel> kernel_named(std::string_view name) {
  return find_named<Kernel>(kernel_names, name);
}

std::optional<Extent> extent_named(std::string_view name) {
  return find_named<Extent>(extent_names, name);
}

std::int64_t size_among(std::span<const Size> sizes, Extent extent) {
  const auto found = std::ranges::find(sizes, extent, &Size::extent);
  return found == sizes.end() ? 0 : found->value;
}

std::string title_of(const Description& description) {
  // A chain is nothing but its functions.
  std::string title = description.kernel == Kernel::chain ? "" : text(description.kernel);
  if (!description.op.empty()) title += text(' ', description.op);
  char separator = ' ';
  for (const std::int64_t size : description.window) {
    title += text(std::exchange(separator, 'x'), size);
  }
  for (const std::string& function : description.functions) {
    title += text(title.empty() ? "" : " + ", function);
  }
  return title;
}

}  // namespace netlift::runtime
