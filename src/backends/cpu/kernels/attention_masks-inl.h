// Finds, from the values in a mask, which keys attention may skip. Causal masks, padding and
// sliding windows are all found this way, however a model computes them.
#if defined(NETLIFT_KERNELS_ATTENTION_MASKS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NETLIFT_KERNELS_ATTENTION_MASKS_INL_H
#undef NETLIFT_KERNELS_ATTENTION_MASKS_INL_H
#else
#define NETLIFT_KERNELS_ATTENTION_MASKS_INL_H
#endif

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backends/cpu/kernels/attention.h"
#include "backends/cpu/kernels/fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {

/// What a row's mask and bias do to its keys.
struct RowKeys {
  /// Outside these, every weight is exactly zero.
  Range live;
  /// Within these, the scores stay as they are.
  Range plain;
  /// Some weights must be zeroed after the softmax, which only `attend_rows` does.
  bool is_special = false;
};

class MaskScanner {
 public:
  explicit MaskScanner(const AttentionHead& head) : head_(head), keys_(head.shape.keys) {}

  RowKeys keys_of(std::int64_t row) {
    const float* const bias = head_.bias(row);
    const bool* const mask = head_.mask(row);
    if (bias == nullptr && mask == nullptr) return {{0, keys_}, {0, keys_}};
    if (bias != last_bias_ || mask != last_mask_) last_ = scan(bias, mask);
    last_bias_ = bias;
    last_mask_ = mask;
    return last_;
  }

 private:
  // In both, NaN wins.
  float largest_in(const float* bias) const {
    return fold_row<Largest>(keys_, [&](std::int64_t at, std::int64_t count)
                                        NETLIFT_INLINE_LAMBDA { return load(bias + at, count); });
  }

  template <class RowAt>
  static float largest_magnitude(std::int64_t rows, std::int64_t columns, RowAt row_at) {
    Vector largest = zeros();
    for (std::int64_t row = 0; row < rows; ++row) {
      const float* const values = row_at(row);
      Vector in_row = zeros();
      for_each_vector(columns, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
        in_row = maximum(in_row, hn::Abs(load(values + at, count)));
      });
      largest = maximum(largest, in_row);
    }
    return Largest::join_lanes(largest);
  }

  // A key whose bias lies this far below another's gets a weight of exactly zero, whatever the
  // scores are. It is infinite if any operand is, since a zero weight would then not hide the key.
  float margin() {
    if (margin_ != 0) return margin_;
    const Attention& shape = head_.shape;
    const MatrixView keys = head_.keys();
    const MatrixView values = head_.values();
    const float query = largest_magnitude(shape.rows(), shape.depth,
                                          [&](std::int64_t row) { return head_.query(row); });
    const float key =
        largest_magnitude(keys_, keys.columns, [&](std::int64_t row) { return keys.row(row); });
    const float value =
        largest_magnitude(keys_, values.columns, [&](std::int64_t row) { return values.row(row); });
    const float largest_score = query * key * shape.scale * static_cast<float>(shape.depth);
    // exp(-104) rounds to zero.
    constexpr float vanishing = 104;
    margin_ =
        value < infinity && largest_score < infinity ? 2 * largest_score + vanishing : infinity;
    return margin_;
  }

  std::int64_t find(const bool* mask, std::int64_t from, bool wanted) const {
    const void* const found = std::memchr(mask + from, wanted ? 1 : 0, keys_ - from);
    return found == nullptr ? keys_ : static_cast<const bool*>(found) - mask;
  }

  // The end of the run of zeros that starts at `from`.
  static std::int64_t end_of_zeros(const float* bias, std::int64_t from, std::int64_t end) {
    while (from + lanes <= end && hn::AllTrue(floats, hn::Eq(load(bias + from), zeros())))
      from += lanes;
    while (from < end && bias[from] == 0) ++from;
    return from;
  }

  Range live_by_bias(const float* bias) {
    const float largest = largest_in(bias);
    if (!std::isfinite(largest) || (bias[0] == largest && bias[keys_ - 1] == largest))
      return {0, keys_};
    const float least = largest - margin();
    const auto are_dead = [&](std::int64_t at) NETLIFT_INLINE_LAMBDA {
      return hn::AllTrue(floats, hn::Lt(load(bias + at), splat(least)));
    };
    Range live{0, keys_};
    while (live.size() > lanes && are_dead(live.begin)) live.begin += lanes;
    while (live.size() > lanes && are_dead(live.end - lanes)) live.end -= lanes;
    while (bias[live.begin] < least) ++live.begin;
    while (bias[live.end - 1] < least) --live.end;
    return live;
  }

  RowKeys scan(const float* bias, const bool* mask) {
    const Attention& shape = head_.shape;
    const bool is_broadcast =
        (bias != nullptr && shape.bias.key == 0) || (mask != nullptr && shape.mask.key == 0);
    if (is_broadcast) return {{0, keys_}, {}, shape.zeroes_masked_weights};
    if (mask == nullptr) {
      const Range live = live_by_bias(bias);
      return {live, {live.begin, end_of_zeros(bias, live.begin, keys_)}};
    }

    const std::int64_t first = find(mask, 0, true);
    RowKeys result{{0, keys_}, {first, find(mask, first, false)}};
    const bool hides_none = result.plain.size() == keys_;
    const std::int64_t shown_end = result.plain.end;
    if (bias != nullptr) result.plain.end = end_of_zeros(bias, first, shown_end);
    if (hides_none) return result;

    // How far a masked key's score can lie above the bias of a key that is shown.
    const float lead = first == keys_    ? infinity
                       : bias == nullptr ? shape.masked_score
                                         : shape.masked_score + largest_in(bias) - bias[first];
    if (lead < -margin()) {
      result.live = {first, find(mask, shown_end, true) == keys_ ? shown_end : keys_};
    } else {
      result.is_special = shape.zeroes_masked_weights;
    }
    return result;
  }

  const AttentionHead& head_;
  std::int64_t keys_;
  // 0 until it is first needed.
  float margin_ = 0;
  // Rows often share their masks.
  const float* last_bias_ = nullptr;
  const bool* last_mask_ = nullptr;
  RowKeys last_;
};

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
