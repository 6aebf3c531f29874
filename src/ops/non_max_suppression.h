#pragma once

#include "graph/op.h"

namespace netlift::ops {

/// (boxes [batch, classes or 1, count, 4], scores [batch, classes, count], most, overlap limit,
///  score limit, softness?) -> (int64 [kept, 3] of image, class and box; their scores)
///
/// Non-maximum suppression. For each image and class it keeps the best box, drops those whose
/// intersection over union with it is above the overlap limit, and goes on until `most` are kept or
/// no score is above the score limit. With a softness above 0 (Soft-NMS), scores are multiplied by
/// exp(-overlap^2 / (2 softness)) in place of being dropped. A box is two opposite corners.
struct NonMaxSuppression {
  /// Saved latency tables identify the operator by this name, so it must not change.
  static constexpr std::string_view name = "Suppress";
  static constexpr Traits traits{
      .takes_unranked = true, .folds = false, .shapes_depend_on_data = true};
  enum Input : std::uint8_t { boxes, scores, most, overlap_limit, score_limit, softness };

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
