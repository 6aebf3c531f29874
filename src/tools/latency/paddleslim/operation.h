#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "graph/network.h"

// PaddleSlim's latency tables have a key for each op of an unfused Paddle program.

namespace netlift::latency::paddleslim {

/// An op as far as its key describes it. Each kind uses only some of the fields.
struct Operation {
  enum class Kind : std::uint8_t { none, conv, batch_norm, eltwise, activation, pooling, softmax };
  /// For the height and the width.
  using Pair = std::array<std::int64_t, 2>;

  Kind kind = Kind::none;
  /// It only gives its input another shape or name, so it needs no key to be accounted for.
  bool is_free = false;
  /// The input, channels first and without its batch. A free size is -1.
  std::vector<std::int64_t> shape;
  /// An activation's type.
  std::string function;
  /// An eltwise's or a pooling's type, or a softmax's axis.
  std::int64_t code = 0;
  bool has_bias = false;
  bool has_relu = false;
  bool is_global = false;
  bool rounds_up = false;
  std::int64_t filters = 0;
  std::int64_t groups = 1;
  Pair size{1, 1};
  Pair padding{0, 0};
  Pair stride{1, 1};
  Pair dilation{1, 1};
  std::shared_ptr<const Origin> origin;
};

inline constexpr std::array activations{"relu", "prelu", "sigmoid",   "relu6",
                                        "elu",  "brelu", "leaky_relu"};

/// The ops in their order. Those that have no key are of the kind `none`.
std::vector<Operation> operations_of_program(const Network& paddle);
std::vector<Operation> operations_of_twin(const Graph& graph);

enum class Spelling : std::uint8_t { evaluator, light_nas };

std::string key_of(const Operation& operation, Spelling spelling);

/// The op alone, with weights, as netlift would run it.
Graph graph_of(const Operation& operation);

}  // namespace netlift::latency::paddleslim
