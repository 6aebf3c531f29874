#pragma once

#include <cstdint>
#include <string>

#include "netlift/model.h"

namespace netlift {

/// What a model's first steps show about the pictures that it expects.
enum class PixelScaling : std::uint8_t {
  /// The model scales or standardises pixels of 0 to 255 itself.
  inside,
  /// The same, but the means that it subtracts are those of blue, green and red, in that order.
  inside_for_bgr,
  /// The model standardises values of 0 to 1, so the caller must divide by 255.
  after_unit,
  /// The values reach its weights, or an output, without a step that tells their range.
  not_shown,
};

/// Decides by following an input or an inner tensor through the graph, without running it.
PixelScaling pixel_scaling_of(const Model& model, const std::string& tensor);

}  // namespace netlift
