#pragma once

#include <string>
#include <utility>

#include "write/common/decompositions/decompositions.h"
#include "write/common/node_writer.h"

namespace netlift::write::paddle {

/// An op's operands by slot, which is Paddle's name for an operand. A slot that holds a list is
/// repeated for each of its variables.
using Operands = std::vector<std::pair<std::string, Wire>>;
using Results = std::vector<std::pair<std::string, Fact>>;

/// Adds a Paddle op whose result "Out" has the dtype and shape of the node's output.
Wire write_op(NodeWriter& node, std::string type, const Operands& operands,
              Attributes attributes = {});

/// Adds an op with these results. Operands that are absent are left out.
Wires write_op(NodeWriter& node, std::string type, const Operands& operands, Attributes attributes,
               const Results& results);

/// The dtype in which a program holds values of `dtype`. Dtypes that Paddle's kernels lack are
/// widened, and uint64 is held as the int64 with the same bits.
DType stored_dtype(DType dtype);

/// Paddle's number for a stored dtype. Fails if it lacks the dtype.
int dtype_number(DType dtype);

/// True if x has more axes than Paddle's kernels for slices, repeats, argmax and softmax take.
bool has_too_many_axes(Wire x);

/// Changes the program so that the predictor's optimisation passes neither crash on it nor change
/// its answer. guards.cpp says how.
void guard_against_passes(TargetProgram& program);

void add_elementwise_ops(TranslationTable& table);
void add_movement_ops(TranslationTable& table);
void add_network_ops(TranslationTable& table);
void add_reduction_ops(TranslationTable& table);
void add_roi_ops(TranslationTable& table);
void add_recurrent_ops(TranslationTable& table);

}  // namespace netlift::write::paddle
