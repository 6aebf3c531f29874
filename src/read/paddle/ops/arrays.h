#pragma once

#include "read/paddle/ops/op_reader.h"

namespace netlift::paddle {

/// The slice op of a protobuf program, where its input is a tensor array.
Wire slice_of_array(OpReader& op);

}  // namespace netlift::paddle
