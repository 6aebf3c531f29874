#pragma once

#include "graph/op.h"
#include "netlift/options.h"

namespace netlift::ops {

/// What messages call the caller's code.
inline constexpr std::string_view custom_code = "the custom layer";

/// What the code says that it gives for these inputs.
std::vector<Fact> custom_outputs(const CustomLayer& code, Facts in);

/// Runs the caller's own code.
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
