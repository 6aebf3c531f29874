#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "netlift/limits.h"

namespace netlift::fuzz {

/// A fuzz input. Its first line is the slot, which says how to use the content, such as which file
/// of a fixture it replaces. Only the content is mutated.
struct Input {
  std::string slot;
  std::string content;
};

struct Target {
  std::function<std::vector<Input>()> seeds;
  /// It may throw an Error. Anything else is a fault.
  std::function<void(const Input&)> run;
};

/// Low enough that any model within them finishes quickly under the sanitizers.
inline constexpr Limits small_limits{.nodes = 20'000,
                                     .tensor = 1 << 20,
                                     .file = 16 << 20,
                                     .folding = 1'000'000,
                                     .rounds = 100,
                                     .memory = 32 << 20};

/// Calls `action` and ignores an Error from it, unless the message comes from the standard library
/// (such as `vector::_M_range_check`). That means a check is missing, so it aborts.
void attempt(const std::function<void()>& action);

/// The files of the fixtures whose folders' names start with `format`.
Target reader_target(const std::string& format);
/// Keras's architectures, with their weights or with random ones.
Target keras_target();
/// Keras's HDF5 files and archives.
Target hdf5_target();
Target expression_target();
/// Arrays, tables and pictures.
Target inputs_target();
/// Database addresses, as users write them after --db.
Target address_target();

}  // namespace netlift::fuzz
