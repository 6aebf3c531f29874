#pragma once

#include "netlift/view.h"
#include "tools/view/diagram.h"

namespace netlift {

/// A box for each layer and port. A layer that only makes a constant has none: its weights are
/// shown with the layers that read it. An SVG needs no statistics, so it gets no weights.
report::Diagram diagram_of(const Model& model, const ViewOptions& options);

}  // namespace netlift
