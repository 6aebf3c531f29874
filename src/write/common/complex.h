#pragma once

#include "graph/graph.h"

namespace netlift::writing {

/// The graph with its complex arithmetic done on real and imaginary parts. What is left of it is
/// the parts of a Fourier transform of a MakeComplex, and whatever has no such form.
Graph without_complex_numbers(const Graph& graph);

}  // namespace netlift::writing
