#pragma once

#include "graph/graph.h"

namespace netlift::write {

/// The graph with its complex arithmetic rewritten on real and imaginary parts, since neither
/// target has complex numbers. Complex values remain only around a Fourier transform, as
/// ComplexPart(Fourier(MakeComplex(...))), and at operators that have no such rewrite.
Graph without_complex_numbers(const Graph& graph);

}  // namespace netlift::write
