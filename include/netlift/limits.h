#pragma once

#include <cstdint>
#include <string_view>

#include "netlift/export.h"

namespace netlift {

/// What a model may ask for, however small its file. Each holds for one load or one run, and the
/// refusal past it gives its name. The defaults are above what real models need.
struct NETLIFT_API Limits {
  /// Functions, branches and loops inside one another.
  std::int64_t nesting = 64;
  /// The file's nodes, counted at each call of their function, and the operators that they become.
  std::int64_t nodes = 1'000'000;
  /// Bytes in one tensor.
  std::int64_t tensor = std::int64_t{4} << 30;
  /// Bytes in an input file, and in all that a file unpacks to.
  std::int64_t file = std::int64_t{4} << 30;
  /// Elements and multiply-adds in what is computed from constants alone.
  std::int64_t folding = 4'000'000'000;
  /// Rounds of all loops together.
  std::int64_t rounds = 1'000'000;
  /// Bytes of tensors, packed weights and working memory that are taken and held at once.
  std::int64_t memory = std::int64_t{8} << 30;

  /// Sets the member of this name. Throws if there is none, or if the value is out of range.
  void set(std::string_view name, std::int64_t value);
};

}  // namespace netlift
