#pragma once

#include <set>
#include <string>
#include <vector>

#include "read/paddle/program.h"

// Analyses of a whole program, which are made before any op is translated.
namespace netlift::paddle {

/// The variables that an op and its nested blocks read, or write. Each is listed once, in order.
std::vector<std::string> reads_of(const Operation& op);
std::vector<std::string> writes_of(const Operation& op);

/// The variables in which a tiny absolute error, such as 1e-28 in place of 0, can change an output.
/// They are those that reach a logarithm, a quotient, a comparison or the like without first
/// passing through a matrix product, whose sums would drown the error.
std::set<std::string> error_sensitive_variables(const Program& program);

/// The parameters that a run reads and then overwrites. They are state, carried to the next run.
std::set<std::string> updated_parameters(const Program& program);

}  // namespace netlift::paddle
