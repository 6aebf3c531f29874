#pragma once

#include "graph/op.h"

// These operators take batches of real matrices, which lie in a float tensor's last two axes.
//
// Eigenvectors and singular vectors are left out on purpose. Their signs are arbitrary, so no one
// answer is the framework's.

namespace netlift::ops {

/// (a [..., m, n]) -> a function of each matrix, or its factors. Below, k is the less of m and n.
struct MatrixFunction {
  static constexpr std::string_view name = "MatrixFunction";

  enum class Kind : std::uint8_t {
    // Of square matrices.
    determinant,      ///< [...]
    log_determinant,  ///< The determinant's sign [...], and the logarithm of its magnitude [...].
    inverse,          ///< [..., n, n]. The run fails on a singular matrix.
    exponential,      ///< [..., n, n]
    /// The lower triangle L [..., n, n] for which a = L Lᵀ, from a's own lower triangle. A matrix
    /// that is not positive definite gives NaN in that triangle.
    cholesky,
    /// [..., n] in rising order, of the symmetric matrix that has a's lower triangle.
    eigenvalues,

    // Of any matrices.
    singular_values,  ///< [..., k] in falling order.
    /// [..., n, m]. Singular values up to `cutoff` times the largest count as zero.
    pseudo_inverse,
    qr,           ///< Q [..., m, k] and R [..., k, n], with LAPACK's signs.
    complete_qr,  ///< Q [..., m, m] and R [..., m, n].
    /// LU with row pivoting: both factors in one matrix [..., m, n], without L's unit diagonal;
    /// int32 [..., k], the row that was swapped with each in turn, counted from 0; and int32
    /// [..., m], the row of a that each row of the product L U is.
    lu,
  };
  Kind kind;
  double cutoff = 0;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

/// (a [..., n, n], b [..., n, k]) -> the x [..., n, k] for which a x = b. The leading axes
/// broadcast.
struct Solve {
  static constexpr std::string_view name = "Solve";

  /// The part of `a` that is read. The run fails on a singular full matrix, while a zero on a
  /// triangle's diagonal gives infinity or NaN.
  enum class Part : std::uint8_t { full, lower, upper };
  Part part = Part::full;
  /// Takes a triangle's diagonal to be ones, whatever it holds.
  bool has_unit_diagonal = false;

  std::vector<DType> dtypes(Facts in) const;
  std::vector<Shape> shapes(Facts in) const;
  void run(Inputs in, Outputs out) const;
};

}  // namespace netlift::ops
