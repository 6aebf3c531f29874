#pragma once

#include "graph/op.h"

namespace netlift {

/// Op::run for any operator, including If and While, whose graphs are interpreted.
void run_reference(const Op& op, Inputs inputs, Outputs outputs);

}  // namespace netlift
