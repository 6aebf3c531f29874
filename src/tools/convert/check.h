#pragma once

#include <vector>

#include "netlift/convert.h"
#include "netlift/session.h"
#include "write/common/export_graph.h"

namespace netlift::converter {

/// The check of a conversion: it records the source model's outputs on sample inputs, and compares
/// the converted model's with them.
class OutputCheck {
 public:
  /// Inputs that the source accepts, and its results. A stateful model is run twice, so that the
  /// state is checked too.
  struct Trial {
    std::vector<NamedTensor> inputs;
    std::vector<Results> runs;
  };

  /// Runs the source on `given`, with seeded values for its other inputs, and then again at each of
  /// a few other free sizes that it accepts.
  OutputCheck(Session source, const std::vector<NamedTensor>& given);

  /// The results of the first trial.
  const Results& expected() const { return trials_[0].runs[0]; }

  /// Runs the converted model, whose `transposed` images are channels-first. Fails unless it
  /// agrees.
  std::vector<Conversion::Check> compare(Session& converted, const write::ImagePorts& transposed,
                                         double tolerance) const;

 private:
  std::vector<Trial> trials_;
};

/// False if every element is NaN or infinite. Agreement on such an output proves nothing.
bool has_finite_element(const Tensor& tensor);

}  // namespace netlift::converter
