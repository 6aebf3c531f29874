#pragma once

#include "graph/op.h"
#include "netlift/options.h"

namespace netlift::ops {

/// How error messages refer to a CustomLayer.
inline constexpr std::string_view custom_code = "the custom layer";

/// The outputs' dtypes and shapes for these inputs, as CustomLayer::types declares them.
std::vector<Fact> custom_outputs(const CustomLayer& code, Facts in);

/// Runs a CustomLayer, the user's own code for a layer.
struct Custom {
  static constexpr std::string_view name = "Custom";
  static constexpr Traits traits{.folds = false};
  CustomLayer code;
  /// Fixed when the node is made, since an input's rank may be unknown then.
  std::vector<DType> output_dtypes;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
