#pragma once

#include <optional>

#include "graph/op.h"

namespace netlift::ops {

/// (boxes [batch, count, 4], scores [batch, classes, count])
///   -> (rows [found, 6], int64 indices [found], int64 found per image [batch])
///
/// Multi-class non-maximum suppression, the last step of an SSD or YOLO detector. Within each
/// class, boxes are taken in order of falling score unless they overlap a box that was taken. A box
/// is (left, top, right, bottom). A row is a class, a score and a box; rows are sorted by image,
/// class and falling score. An index is a box's position among the boxes of the whole batch.
struct Detections {
  static constexpr std::string_view name = "Detections";
  static constexpr Traits traits{.shapes_depend_on_data = true};
  /// A class that is left out, if there is such a class.
  std::int64_t background = -1;
  /// A candidate's score must exceed this.
  double score_threshold = 0;
  /// How many of the best candidates of each class are considered; all if negative.
  std::int64_t max_candidates = -1;
  /// Intersection over union above which a box is dropped.
  double iou_threshold = 0.5;
  /// Adaptive NMS, if below 1: each box taken multiplies a threshold above 1/2 by this.
  double decay = 1;
  /// Added to each width and height: 1 where a box includes its last pixel.
  double border = 0;
  /// How many of the best boxes of each image are kept, whatever their class; all if negative.
  std::int64_t max_kept = -1;

  /// SOLOv2's Matrix NMS drops no box for its overlaps, but lowers its score by them. Rows then go
  /// by image and falling score, and `iou_threshold` and `decay` have no effect.
  struct Matrix {
    /// The lowered score must exceed this.
    double score_threshold = 0;
    /// If set, the factor falls with a Gaussian of this sharpness, and otherwise linearly.
    std::optional<double> sharpness;
  };
  std::optional<Matrix> matrix;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
