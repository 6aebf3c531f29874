#pragma once

#include <cstdint>
#include <optional>

#include "backends/cpu/kernels/convolution.h"

namespace netlift::kernels {

/// What a recurrent layer does at each step. The gates are in Keras's order.
struct Cell {
  enum class Kind : std::uint8_t { simple, lstm, gru_reset_before, gru_reset_after };

  std::int64_t gates() const { return kind == Kind::simple ? 1 : kind == Kind::lstm ? 4 : 3; }

  Kind kind;
  Activation activation;
  Activation gate;
  bool backwards;
  bool zeroes_masked_steps;
};

/// The plan for running a cell over a sequence. Each gate has its own matrix and its own array of
/// sums, so the cell's arithmetic runs over long flat arrays however few units there are.
struct Recurrence {
  /// A recurrent product's cost is multiplied by this when deciding whether threads should share
  /// it. Sharing pays sooner than usual, because the workers stay awake from one time step to the
  /// next, and each core adds its own cache to a product that is limited by fetching weights.
  static constexpr std::int64_t sharing_factor = 5;

  Cell cell;
  std::int64_t batch;
  std::int64_t time;
  /// The positions in one item's state: 1 unless the cell is convolutional.
  std::int64_t pixels;
  std::int64_t units;
  /// The state times the weights.
  Convolution gates;
  /// For a GRU that applies its reset gate before the product: the candidate's product, which can
  /// start only when the other gates are known.
  std::optional<Convolution> candidate;

  std::int64_t state_size() const { return batch * pixels * units; }
  /// The floats of working memory that `run_recurrence` needs.
  std::int64_t scratch_size() const { return cell.gates() * state_size() + gates.scratch_size; }
};

/// `windows` slides over the state, and keeps its shape. Returns nothing where
/// `plan_convolution` does.
std::optional<Recurrence> plan_recurrence(const Cell& cell, const Windows& windows,
                                          std::int64_t time, const Target& target);

struct RecurrenceOperands {
  /// [batch, time, pixels, gates, units]
  const float* projected;
  /// Packed as `Recurrence::gates.weights` says.
  PackedWeights weights;
  /// These four may be null.
  const float* initial_h;
  const float* initial_c;
  const bool* mask;
  const float* reset_bias;
  /// [batch, time, pixels, units]
  float* sequence;
  float* h;
  /// Null unless the cell is an LSTM.
  float* c;
};

void run_recurrence(const Recurrence& recurrence, const RecurrenceOperands& operands,
                    float* scratch, ThreadPool& pool);

}  // namespace netlift::kernels
