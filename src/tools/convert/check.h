#pragma once

#include <vector>

#include "netlift/convert.h"
#include "netlift/session.h"
#include "write/common/export_graph.h"

namespace netlift {

/// What a source model gives on sample inputs, which its conversion must give too.
class ConversionCheck {
 public:
  /// Inputs that the source takes, and its results. A stateful one runs twice.
  struct Trial {
    std::vector<NamedTensor> inputs;
    std::vector<Results> runs;
  };

  /// Runs the source on `given` and on seeded values for its other inputs, and then again with
  /// other free sizes, as far as it takes those.
  ConversionCheck(Session source, const std::vector<NamedTensor>& given);

  /// The results of the first trial.
  const Results& expected() const { return trials_[0].runs[0]; }

  /// Runs the conversion, whose `turned` images are channels-first. Fails unless it agrees.
  std::vector<Conversion::Check> compare(Session& converted, const writing::ImagePorts& turned,
                                         double tolerance) const;

 private:
  std::vector<Trial> trials_;
};

/// False if every element is NaN or infinite, so that agreeing on it shows nothing.
bool has_finite_element(const Tensor& tensor);

}  // namespace netlift
