#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace netlift::runtime {

/// The kinds of kernel that a step can run, on any back end.
enum class Kernel : std::uint8_t {
  // clang-format off
  dense, matmul, conv, transposed_conv, winograd_conv, line_winograd_conv, depthwise, attention,
  simple_rnn, lstm, gru, reset_first_gru,
  max_pool, mean_pool, normalize, softmax, log_softmax, sum, mean, min, max, resize,
  transpose, concat, copy, pad, gather, scatter, range, scan, top_k, fourier, half_cast,
  // clang-format on
  /// The output is a part of an input's memory, so nothing is moved.
  view,
  /// A chain of elementwise functions.
  chain,
  /// The operator's own reference code.
  reference,
};

/// The sizes on which a kernel's time can depend.
enum class Extent : std::uint8_t {
  // clang-format off
  batch, rows, depth, columns, groups, filters, runs, copied,
  lines, width, taps, across, stride, dilation, channels, multiplier, side, patches, blocks, time,
  outer, length, inner, elements, inputs, outputs, planes, step, parts, last, macs, keys,
  // The size of the packed weights in bytes.
  weights,
  // Latency tables add these about a whole step.
  reads, writes, model_kb, model_mmacs, bands, opaque,
  // clang-format on
};

/// The names are those that latency tables store, so they cannot change.
std::string_view name_of(Kernel kernel);
std::string_view name_of(Extent extent);
std::optional<Kernel> kernel_named(std::string_view name);
std::optional<Extent> extent_named(std::string_view name);

struct Size {
  Extent extent;
  std::int64_t value;
};

/// 0 if there is no such size.
std::int64_t size_among(std::span<const Size> sizes, Extent extent);

/// What one step does at one set of shapes. Profiles show it, and latency is predicted from it.
struct Description {
  Kernel kernel;
  /// For reference code, the operator's name.
  std::string op;
  /// The sizes of a sliding window.
  std::vector<std::int64_t> window;
  /// The elementwise functions that are fused into the kernel, in order, such as "bias" and "relu".
  std::vector<std::string> functions;
  std::vector<Size> sizes;
};

/// All but the sizes, as in "conv 3x3 + bias + relu".
std::string title_of(const Description& description);

}  // namespace netlift::runtime
