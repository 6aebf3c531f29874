#pragma once

#include <string>
#include <vector>

#include "netlift/options.h"
#include "read/tensorflow/file/definitions.h"

namespace netlift::tensorflow {

/// Where the network that the user asked for starts and ends.
struct Interface {
  struct Input {
    std::string name;
    /// The name of the tensor that it feeds.
    std::string tensor;
    std::int64_t type;
    Shape shape;
  };

  /// Its parameters are a signature's inputs. Other inputs are the placeholders that it reaches.
  Region region;
  std::vector<Input> inputs;
  /// The names of the region's results.
  std::vector<std::string> outputs;
  bool has_signature = false;
  std::vector<std::string> notes;
};

/// Also makes If and While nodes of the control flow within the interface.
Interface find_interface(Definitions& definitions, const LoadOptions& options);

}  // namespace netlift::tensorflow
