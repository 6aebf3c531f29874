#pragma once

#include <string>
#include <vector>

#include "netlift/options.h"
#include "read/tensorflow/file/definitions.h"

namespace netlift::tensorflow {

/// The inputs and outputs of the part of the graph that the user asked for.
struct Interface {
  struct Input {
    std::string name;
    /// The name of the tensor that it feeds.
    std::string tensor;
    std::int64_t type;
    Shape shape;
  };

  /// The region's parameters are the signature's inputs. Any placeholder that it reaches becomes an
  /// input too.
  Region region;
  std::vector<Input> inputs;
  /// The names of the region's results.
  std::vector<std::string> outputs;
  bool has_signature = false;
  std::vector<std::string> notes;
};

/// Chooses the inputs and outputs from the signature, the options or the graph's structure. It also
/// converts the TensorFlow 1 control flow between them into If and While nodes.
Interface find_interface(ModelDef& definitions, const LoadOptions& options);

}  // namespace netlift::tensorflow
