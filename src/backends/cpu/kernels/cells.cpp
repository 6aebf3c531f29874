#include "backends/cpu/kernels/cells.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/cells.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/math-inl.h"
#include "backends/cpu/kernels/vector-inl.h"

// Each cell is split into two loops. The body of a single loop would be too long for the processor
// to overlap one iteration with the next.

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE Vector gate_of(const CellRow& row, int gate, std::int64_t at, std::int64_t count) {
  return load(row.sums + gate * row.gate_step + at, count) +
         load(row.projected + gate * row.units + at, count);
}

}  // namespace

void lstm_row(const CellRow& given, float* c) {
  const CellRow row = given;
  for_each_vector(row.units, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
    const Vector added = gated(tanh(gate_of(row, 2, at, count)), gate_of(row, 0, at, count));
    store(gated(load(c + at, count), gate_of(row, 1, at, count)) + added, c + at, count);
  });
  for_each_vector(row.units, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
    const Vector h = gated(tanh(load(c + at, count)), gate_of(row, 3, at, count));
    store(h, row.h + at, count);
    store(h, row.output + at, count);
  });
}

void gru_row(const CellRow& given, const float* reset_bias) {
  const CellRow row = given;
  float* const candidates = row.sums + 2 * row.gate_step;
  for_each_vector(row.units, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
    Vector sum = load(candidates + at, count);
    if (reset_bias != nullptr) sum += load(reset_bias + at, count);
    store(gated(sum, gate_of(row, 1, at, count)), candidates + at, count);
  });
  for_each_vector(row.units, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
    const Vector kept = sigmoid(gate_of(row, 0, at, count));
    const Vector candidate = tanh(gate_of(row, 2, at, count));
    const Vector h =
        hn::MulAdd(kept, load(row.h + at, count), hn::NegMulAdd(kept, candidate, candidate));
    store(h, row.h + at, count);
    store(h, row.output + at, count);
  });
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(lstm_row);
HWY_EXPORT(gru_row);

void step_lstm(const CellRow& row, float* c) { HWY_DYNAMIC_DISPATCH(lstm_row)(row, c); }

void step_gru(const CellRow& row, const float* reset_bias) {
  HWY_DYNAMIC_DISPATCH(gru_row)(row, reset_bias);
}

}  // namespace netlift::kernels
#endif
