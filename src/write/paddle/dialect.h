#pragma once

#include <string>
#include <utility>

#include "write/common/decompositions/decompositions.h"
#include "write/common/node_writer.h"

namespace netlift::paddle_writer {

using writing::Attributes;
using writing::Call;
using writing::is_constant;
using writing::Table;
using writing::Wires;

/// An op's operands by slot. A slot that holds a list is named once for each of its variables.
using Operands = std::vector<std::pair<std::string, Wire>>;
using Results = std::vector<std::pair<std::string, Fact>>;

/// Adds an op whose result "Out" is like the output of the node being translated.
Wire write(Call& call, std::string type, const Operands& operands, Attributes attributes = {});

/// Adds an op with these results. Operands that are absent are left out.
Wires write(Call& call, std::string type, const Operands& operands, Attributes attributes,
            const Results& results);

/// The dtype in which a program holds values of `dtype`. One that Paddle's kernels lack is held in
/// a wider one, and uint64 as the int64 that has its bits.
DType stored_dtype(DType dtype);

/// Paddle's number for a stored dtype. Fails if it lacks the dtype.
int dtype_number(DType dtype);

/// True if x has more axes than Paddle's kernels for slices, repeats, argmax and softmax take.
bool has_many_axes(Wire x);

/// Keeps the predictor's graph passes from the patterns that they crash on or miscompute.
void guard_against_passes(writing::Program& program);

void add_elementwise_ops(Table& table);
void add_movement_ops(Table& table);
void add_network_ops(Table& table);
void add_reduction_ops(Table& table);
void add_region_ops(Table& table);
void add_recurrent_ops(Table& table);

}  // namespace netlift::paddle_writer
