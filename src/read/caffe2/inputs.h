#pragma once

#include <map>
#include <string>

#include "read/caffe2/workspace.h"

namespace netlift::caffe2 {

/// Sorts the blobs that the predict net takes from outside into inputs, weights and absent weights,
/// which the net itself does not tell apart. Call it after running the init net, if there is one.
void declare_inputs(Workspace& workspace, const std::map<std::string, Fact>& value_info,
                    bool has_init_net);

}  // namespace netlift::caffe2
