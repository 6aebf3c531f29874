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
  /// The op only reshapes or renames its input. It takes no time, so its lack of a key does not
  /// make the total a lower bound.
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

/// The ops of a Paddle program, in order. Those that have no key are of the kind `none`.
std::vector<Operation> operations_of_program(const Network& paddle);
/// The same for a model of another format: the ops of its twin, the equivalent Paddle program.
std::vector<Operation> operations_of_twin(const Graph& graph);

/// PaddleSlim writes keys in two formats: TableLatencyEvaluator's and Light-NAS's.
enum class Spelling : std::uint8_t { evaluator, light_nas };

std::string key_of(const Operation& operation, Spelling spelling);

/// A graph of just this op, with made-up weights, for timing it.
Graph graph_of(const Operation& operation);

}  // namespace netlift::latency::paddleslim
