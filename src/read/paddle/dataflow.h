#pragma once

#include <set>
#include <string>
#include <vector>

#include "read/paddle/program.h"

// What can be told about a program's variables before any op is translated.
namespace netlift::paddle {

/// The variables that an op reads, or writes, with those of its blocks, each once and in order.
std::vector<std::string> reads_of(const Operation& op);
std::vector<std::string> writes_of(const Operation& op);

/// The variables in which an error far below rounding can show: those that reach a logarithm, a
/// quotient, a comparison or the like without passing through a product of matrices.
std::set<std::string> magnified_variables(const Program& program);

/// The parameters that a run reads and then changes, so that the next run starts from another
/// value.
std::set<std::string> updated_parameters(const Program& program);

}  // namespace netlift::paddle
