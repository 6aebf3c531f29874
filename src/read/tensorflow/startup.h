#pragma once

#include "read/tensorflow/translation.h"

namespace netlift::tensorflow {

/// Updates the variables as TensorFlow's loader does after restoring them. It runs a SavedModel's
/// main op or, without one, the initialisers of the local variables, which no checkpoint holds. A
/// variable whose new value cannot be computed blocks the outputs that read it.
void run_startup(ModelDef& definitions, Variables& variables, const LoadOptions& options);

}  // namespace netlift::tensorflow
