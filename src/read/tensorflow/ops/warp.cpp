// Ops that read an image at positions which they compute.

#include "compose/projective_transform.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

// The operands are the images, the first eight entries of one matrix or of one for each image, the
// result's height and width, and in the last version the fill value.
Wire projective_transform(Call& call) {
  call.ignore({"dtype"});  // That of the images.
  const bool is_nearest = call.choice("interpolation", {"BILINEAR", "NEAREST"}) == 1;
  const auto mode = static_cast<ops::FillMode>(
      call.choice("fill_mode", {"CONSTANT", "REFLECT", "WRAP", "NEAREST"}));
  const Wire images = with_rank(call[0], 4);
  const Wire sizes = call.size() > 2 ? call[2] : sizes_of(images, 1, 3);
  const Wire fill = call.size() > 3 ? cast(call[3], images.dtype()) : images.scalar(0);
  return ops::projective_transform(images, with_rank(call[1], 2), sizes, fill, mode, is_nearest);
}

}  // namespace

Table warp_ops() {
  return {
      {"ImageProjectiveTransform", projective_transform},
      {"ImageProjectiveTransformV2", projective_transform},
      {"ImageProjectiveTransformV3", projective_transform},
  };
}

}  // namespace netlift::tensorflow
