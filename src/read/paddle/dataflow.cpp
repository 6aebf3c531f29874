#include "read/paddle/dataflow.h"

#include "read/common/names.h"
#include "read/paddle/ops/table.h"

namespace netlift::paddle {
namespace {

using Names = std::vector<std::string>;

void collect(const Operation& op, std::vector<Slot> Operation::*slots, Names& names,
             std::set<std::string>& seen) {
  for (const Slot& slot : op.*slots) {
    for (const std::string& name : slot.variables) {
      if (seen.insert(name).second) names.push_back(name);
    }
  }
  for (const Block& block : op.blocks) {
    for (const Operation& inner : block) collect(inner, slots, names, seen);
  }
}

Names variables_of(const Operation& op, std::vector<Slot> Operation::*slots) {
  Names names;
  std::set<std::string> seen;
  collect(op, slots, names, seen);
  return names;
}

constexpr std::string_view error_sensitive_ops =
    "log log2 log10 logit reciprocal sqrt rsqrt pow elementwise_pow divide elementwise_div sign "
    "ceil nonzero where_index equal not_equal less_than less_equal greater_than greater_equal "
    "argmin arg_min argsort topk top_k top_k_v2 bce_loss kldiv_loss cross_entropy "
    "cross_entropy_with_softmax softmax_with_cross_entropy";
constexpr std::string_view summing_ops =
    "matmul matmul_v2 bmm mul fc linear_v2 einsum conv2d depthwise_conv2d conv3d";

// Lists the ops that have no blocks of their own, in the order of the file, at any depth.
void list_leaf_ops(const Block& block, std::vector<const Operation*>& ops) {
  for (const Operation& op : block) {
    if (op.blocks.empty()) ops.push_back(&op);
    for (const Block& inner : op.blocks) list_leaf_ops(inner, ops);
  }
}

std::vector<const Operation*> leaf_ops(const Program& program) {
  std::vector<const Operation*> ops;
  list_leaf_ops(program.block, ops);
  return ops;
}

// Whether the op really writes the variables that it lists as results. Batch norm and recurrent
// layers list their own state there, but leave it unchanged at inference.
bool computes(const Operation& op) {
  return table().find(op.type) != nullptr && !is_among(op.type, "batch_norm sync_batch_norm rnn");
}

}  // namespace

Names reads_of(const Operation& op) { return variables_of(op, &Operation::inputs); }

Names writes_of(const Operation& op) { return variables_of(op, &Operation::outputs); }

std::set<std::string> error_sensitive_variables(const Program& program) {
  std::multimap<std::string, const Operation*> writers;
  std::set<std::string> found;
  std::set<const Operation*> visited;
  std::vector<const Operation*> pending;
  for (const Operation* op : leaf_ops(program)) {
    if (is_among(op->type, error_sensitive_ops)) pending.push_back(op);
    if (is_among(op->type, summing_ops) || is_among(op->type, "shape shape64")) continue;
    for (const std::string& name : writes_of(*op)) writers.emplace(name, op);
  }
  while (!pending.empty()) {
    const Operation* op = pending.back();
    pending.pop_back();
    if (!visited.insert(op).second) continue;
    for (const std::string& name : reads_of(*op)) {
      if (!found.insert(name).second) continue;
      const auto [begin, end] = writers.equal_range(name);
      for (auto writer = begin; writer != end; ++writer) pending.push_back(writer->second);
    }
  }
  return found;
}

std::set<std::string> updated_parameters(const Program& program) {
  std::set<std::string> read;
  std::set<std::string> updated;
  for (const Operation* op : leaf_ops(program)) {
    for (const std::string& name : reads_of(*op)) read.insert(name);
    if (!computes(*op)) continue;
    for (const std::string& name : writes_of(*op)) {
      if (program.parameters.contains(name) && read.contains(name)) updated.insert(name);
    }
  }
  return updated;
}

}  // namespace netlift::paddle
