#pragma once

#include <cstdint>

#include "compose/wire.h"

// Diagonals and triangles of the matrices in a tensor's last two axes.

namespace netlift {

/// [rows, columns]: how far each element lies above the main diagonal, which is its column minus
/// its row. The two counts are single integers of one dtype, which the result has too.
Wire diagonal_offsets(Wire rows, Wire columns);
/// The same for the matrices in x, as int64.
Wire diagonal_offsets(Wire x);

/// The identity matrix of these sizes.
Wire eye(Wire rows, Wire columns, DType dtype);
/// Square matrices that have the last axis of `vectors` on the diagonal `offset` above the main
/// one, and the scalar `fill` elsewhere.
Wire diagonal_matrices(Wire vectors, std::int64_t offset, Wire fill);

/// The positions of one diagonal in a matrix of x that is flattened in row-major order.
Wire diagonal_positions(Wire x, std::int64_t offset);
/// The elements that lie `offset` above the main diagonal, along one last axis.
Wire diagonal_of(Wire x, std::int64_t offset = 0);

/// NumPy's triu or tril. `offset` is an int64 scalar.
Wire triangle_of(Wire x, bool is_upper, Wire offset);
/// TensorFlow's band_part: zeroes all but the main diagonal, `lower` diagonals below it and `upper`
/// above it. Both are int64 scalars, and a negative one keeps that whole triangle.
Wire band_part(Wire x, Wire lower, Wire upper);

}  // namespace netlift
