#pragma once

#include "read/tensorflow/translation.h"

namespace netlift::tensorflow {

/// Does to the variables what TensorFlow's loader does after restoring them: it runs a SavedModel's
/// main op, or else the initialisers of the local variables, which no checkpoint holds.
/// A variable whose new value cannot be computed blocks the outputs that read it.
void run_startup(Definitions& definitions, Variables& variables, const LoadOptions& options);

}  // namespace netlift::tensorflow
