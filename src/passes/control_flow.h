#pragma once

#include <vector>

#include "graph/rewrite.h"

// Rewrites of If, While and Deferred. Each returns the node's outputs, or nothing to keep the node.

namespace netlift::passes {

/// Moves constant operands into the subgraphs, stops carrying what a loop never changes, and
/// simplifies the subgraphs.
std::vector<Value> simplify_subgraphs(const RewriteSite& site, const Rule& rule);

/// Replaces an If whose condition is constant by its branch, copied through `rule`.
std::vector<Value> take_branch(const RewriteSite& site, const Rule& rule);

/// Replaces a simplified loop that applies an RNN, GRU or LSTM cell to each row by a Recurrent.
std::vector<Value> recognize_recurrence(const RewriteSite& site, const Rule& rule);

/// Replaces a loop whose rounds can be counted now by that many copies of its body, so that they
/// run on the fast kernels in planned memory.
std::vector<Value> unroll_loop(const RewriteSite& site, const Rule& rule);

/// The same only where the copies are few. A longer loop runs its one body again and again.
std::vector<Value> unroll_short_loop(const RewriteSite& site, const Rule& rule);

/// Applies `prepare_to_run` to the graphs in an If or a While.
std::vector<Value> prepare_subgraphs(const RewriteSite& site, const Rule& rule);

/// Replaces a Deferred by its nodes, copied through `rule`, if enough is known by now.
std::vector<Value> resolve_deferred(const RewriteSite& site, const Rule& rule);

/// The same, but only where no operand has a free size that the nodes could depend on.
std::vector<Value> resolve_settled_deferred(const RewriteSite& site, const Rule& rule);

}  // namespace netlift::passes
