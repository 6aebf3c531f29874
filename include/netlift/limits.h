#pragma once

#include <cstdint>
#include <string_view>

#include "netlift/export.h"

namespace netlift {

/// Bounds on the time and memory that a model may demand, however small its file. Each applies to
/// one load or one run. Exceeding one throws an Error of kind `limit` that names it. The defaults
/// are above what real models need.
struct NETLIFT_API Limits {
  /// The depth to which functions, branches and loops may be nested.
  std::int64_t nesting = 64;
  /// The file's nodes plus the operators made from them. A function's nodes count at each call.
  std::int64_t nodes = 1'000'000;
  /// Bytes in one tensor.
  std::int64_t tensor = std::int64_t{4} << 30;
  /// Bytes in an input file, and in all that a file unpacks to.
  std::int64_t file = std::int64_t{4} << 30;
  /// The work of constant folding, in output elements plus multiply-adds.
  std::int64_t folding = 4'000'000'000;
  /// Iterations of all loops together.
  std::int64_t rounds = 1'000'000;
  /// Bytes of tensors, packed weights and working memory that are in use at the same time.
  std::int64_t memory = std::int64_t{8} << 30;

  /// Sets the member of this name. Throws if there is none, or if the value is out of range.
  void set(std::string_view name, std::int64_t value);
};

}  // namespace netlift
