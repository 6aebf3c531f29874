#include "backends/cpu/kernels/recurrence.h"

#include <algorithm>

#include "backends/cpu/kernels/cells.h"
#include "backends/cpu/kernels/elementwise.h"

namespace netlift::kernels {
namespace {

// The floats of state that are updated together. With their gates they stay in L1.
constexpr std::int64_t chunk_size = 1024;

// Extends the plan of one gate's product to a range of the gates.
Convolution for_gates(Convolution one_gate, std::int64_t gate_count, Range gates,
                      const Target& target) {
  const std::int64_t units = one_gate.weights.columns;
  one_gate.weights.count = gate_count;
  one_gate.weights.row_stride = gate_count * units;
  Product& product = one_gate.products[0];
  product.instances.clear();
  for (std::int64_t gate = gates.begin; gate < gates.end; ++gate) {
    product.instances.push_back({.matrix = gate, .output = gate * product.rows() * units});
  }
  product.cut_into_blocks(target);
  product.block_cycles *= Recurrence::sharing_factor;
  return one_gate;
}

// One step of the cell for some rows of the state, which are all masked or all not.
class Chunk {
 public:
  Chunk(const Recurrence& recurrence, const RecurrenceOperands& operands, float* sums,
        std::int64_t time, Range rows)
      : recurrence_(recurrence),
        cell_(recurrence.cell),
        operands_(operands),
        sums_(sums),
        time_(time),
        rows_(rows),
        units_(recurrence.units),
        size_(rows.size() * units_) {}

  bool is_masked() const {
    return operands_.mask != nullptr &&
           !operands_.mask[rows_.begin / recurrence_.pixels * recurrence_.time + time_];
  }

  // Leaves the update gate in gate 0, and in gate 1 the state times the reset gate.
  void reset_state() const {
    open_gru_gates();
    multiply(gate(1), h());
  }

  void update() const {
    if (has_own_kernel()) return update_row_by_row();
    if (cell_.kind == Cell::Kind::simple) {
      add_projected({0, 1});
      apply(cell_.activation, gate(0), h(), size_);
    } else if (cell_.kind == Cell::Kind::lstm) {
      update_lstm();
    } else {
      update_gru();
    }
    for (std::int64_t row = rows_.begin; row < rows_.end; ++row) {
      std::copy_n(operands_.h + row * units_, units_, output(row, time_));
    }
  }

  void skip() const {
    const std::int64_t before = cell_.backwards ? time_ + 1 : time_ - 1;
    const bool repeats = !cell_.zeroes_masked_steps && before >= 0 && before < recurrence_.time;
    for (std::int64_t row = rows_.begin; row < rows_.end; ++row) {
      if (repeats) {
        std::copy_n(output(row, before), units_, output(row, time_));
      } else {
        std::fill_n(output(row, time_), units_, 0.0F);
      }
    }
  }

 private:
  float* h() const { return operands_.h + rows_.begin * units_; }
  float* gate(std::int64_t index) const {
    return sums_ + index * recurrence_.state_size() + rows_.begin * units_;
  }
  // A row's number in [batch, time, pixels].
  std::int64_t row_at(std::int64_t row, std::int64_t time) const {
    const std::int64_t pixels = recurrence_.pixels;
    return (row / pixels * recurrence_.time + time) * pixels + row % pixels;
  }
  float* output(std::int64_t row, std::int64_t time) const {
    return operands_.sequence + row_at(row, time) * units_;
  }

  void activate(const Activation& activation, float* x) const { apply(activation, x, x, size_); }
  void multiply(float* x, const float* by) const {
    apply(BinaryFunction::multiply, x, by, x, size_);
  }

  void add_projected(Range gates) const {
    for (std::int64_t row = rows_.begin; row < rows_.end; ++row) {
      const float* projected = operands_.projected + row_at(row, time_) * cell_.gates() * units_;
      for (std::int64_t index = gates.begin; index < gates.end; ++index) {
        float* sums = gate(index) + (row - rows_.begin) * units_;
        apply(BinaryFunction::add, sums, projected + index * units_, sums, units_);
      }
    }
  }

  // True if a fused kernel from cells.h should run row by row. Short rows fill the vectors better
  // when all of them are processed together, one function at a time.
  bool has_own_kernel() const {
    return (cell_.kind == Cell::Kind::lstm || cell_.kind == Cell::Kind::gru_reset_after) &&
           cell_.gate.kind == Activation::Kind::sigmoid &&
           cell_.activation.kind == Activation::Kind::tanh &&
           (rows_.size() == 1 || units_ % panel_width == 0);
  }

  void update_row_by_row() const {
    for (std::int64_t row = rows_.begin; row < rows_.end; ++row) {
      const CellRow operands{
          .units = units_,
          .sums = sums_ + row * units_,
          .gate_step = recurrence_.state_size(),
          .projected = operands_.projected + row_at(row, time_) * cell_.gates() * units_,
          .h = operands_.h + row * units_,
          .output = output(row, time_)};
      if (cell_.kind == Cell::Kind::lstm) {
        step_lstm(operands, operands_.c + row * units_);
      } else {
        step_gru(operands, operands_.reset_bias);
      }
    }
  }

  void update_lstm() const {
    float* c = operands_.c + rows_.begin * units_;
    add_projected({0, 4});
    for (int index = 0; index < 4; ++index) {
      activate(index == 2 ? cell_.activation : cell_.gate, gate(index));
    }
    multiply(gate(0), gate(2));
    multiply(c, gate(1));
    apply(BinaryFunction::add, c, gate(0), c, size_);
    apply(cell_.activation, c, h(), size_);
    multiply(h(), gate(3));
  }

  void open_gru_gates() const {
    add_projected({0, 2});
    activate(cell_.gate, gate(0));
    activate(cell_.gate, gate(1));
  }

  void update_gru() const {
    float* candidate = gate(2);
    if (cell_.kind == Cell::Kind::gru_reset_after) {
      open_gru_gates();
      for (std::int64_t at = 0; operands_.reset_bias != nullptr && at < size_; at += units_) {
        apply(BinaryFunction::add, candidate + at, operands_.reset_bias, candidate + at, units_);
      }
      multiply(candidate, gate(1));
    }
    add_projected({2, 3});
    activate(cell_.activation, candidate);
    // z h + (n - z n), so that a gate of exactly 0 or 1 passes one side unchanged.
    multiply(h(), gate(0));
    multiply(gate(0), candidate);
    apply(BinaryFunction::subtract, candidate, gate(0), candidate, size_);
    apply(BinaryFunction::add, h(), candidate, h(), size_);
  }

  const Recurrence& recurrence_;
  const Cell& cell_;
  const RecurrenceOperands& operands_;
  float* sums_;
  std::int64_t time_;
  Range rows_;
  std::int64_t units_;
  std::int64_t size_;
};

void start_state(const float* initial, float* state, std::int64_t size) {
  if (initial != nullptr) {
    std::copy_n(initial, size, state);
  } else {
    std::fill_n(state, size, 0.0F);
  }
}

}  // namespace

std::optional<Recurrence> plan_recurrence(const Cell& cell, const Windows& windows,
                                          std::int64_t time, const Target& target) {
  const std::optional<Convolution> one_gate =
      plan_convolution(windows, windows.channels, 1, target);
  if (!one_gate) return std::nullopt;
  const bool waits = cell.kind == Cell::Kind::gru_reset_before;
  Recurrence recurrence{
      .cell = cell,
      .batch = windows.batch,
      .time = time,
      .pixels = one_gate->products[0].rows() / windows.batch,
      .units = windows.channels,
      .gates = for_gates(*one_gate, cell.gates(), {0, waits ? 2 : cell.gates()}, target)};
  if (waits) recurrence.candidate = for_gates(*one_gate, cell.gates(), {2, 3}, target);
  return recurrence;
}

void run_recurrence(const Recurrence& recurrence, const RecurrenceOperands& operands,
                    float* scratch, ThreadPool& pool) {
  const std::int64_t size = recurrence.state_size();
  const std::int64_t pixels = recurrence.pixels;
  float* const sums = scratch;
  float* const padded = scratch + recurrence.cell.gates() * size;
  start_state(operands.initial_h, operands.h, size);
  if (operands.c != nullptr) start_state(operands.initial_c, operands.c, size);

  const std::int64_t chunk_rows = std::max<std::int64_t>(1, chunk_size / recurrence.units);
  const auto for_each_chunk = [&](std::int64_t time, auto visit) {
    pool.split(recurrence.batch * pixels, 8 * recurrence.units, [&](Range rows) {
      for (std::int64_t row = rows.begin, end = 0; row < rows.end; row = end) {
        end = std::min(rows.end, row + chunk_rows);
        if (operands.mask != nullptr) end = std::min(end, (row / pixels + 1) * pixels);
        visit(Chunk(recurrence, operands, sums, time, {row, end}));
      }
    });
  };
  for (std::int64_t step = 0; step < recurrence.time; ++step) {
    const std::int64_t time = recurrence.cell.backwards ? recurrence.time - 1 - step : step;
    convolve(recurrence.gates, {operands.h, operands.weights, sums}, padded, pool);
    if (recurrence.candidate) {
      for_each_chunk(time, [](const Chunk& chunk) { chunk.reset_state(); });
      convolve(*recurrence.candidate, {sums + size, operands.weights, sums}, padded, pool);
    }
    for_each_chunk(time,
                   [](const Chunk& chunk) { chunk.is_masked() ? chunk.skip() : chunk.update(); });
  }
}

}  // namespace netlift::kernels
