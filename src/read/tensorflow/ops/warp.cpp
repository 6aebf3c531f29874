// Ops that resample an image through a geometric transform.

#include "compose/projective_transform.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

// The operands are the images, the first eight entries of one matrix or of one for each image, the
// result's height and width, and in the last version the fill value.
Wire read_projective_transform(NodeContext& node) {
  // This attribute only repeats the images' dtype.
  node.ignore("dtype");
  const bool is_nearest = node.choice("interpolation", {"BILINEAR", "NEAREST"}) == 1;
  const auto mode =
      static_cast<FillMode>(node.choice("fill_mode", {"CONSTANT", "REFLECT", "WRAP", "NEAREST"}));
  const Wire images = with_rank(node[0], 4);
  const Wire sizes = node.size() > 2 ? node[2] : sizes_of(images, 1, 3);
  const Wire fill = node.size() > 3 ? cast(node[3], images.dtype()) : images.scalar(0);
  return projective_transform(images, with_rank(node[1], 2), sizes, fill, mode, is_nearest);
}

}  // namespace

Family warp_ops() {
  return {
      {"ImageProjectiveTransform ImageProjectiveTransformV2 ImageProjectiveTransformV3",
       read_projective_transform},
  };
}

}  // namespace netlift::tensorflow
