// The ops that run functions: calls, branches and loops.

#include "read/tensorflow/flow/structure.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/subgraph.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

const Region& function_named(const NodeContext& node, const std::string& name) {
  std::map<std::string, Function>& functions = node.scope.translation.definitions.functions;
  require(functions.contains(name), ErrorKind::bad_model, "the function \"", name,
          "\" does not exist");
  Function& function = functions.at(name);
  if (function.dangling_result) {
    fail(ErrorKind::bad_model, "the function \"", name, "\" returns \"", *function.dangling_result,
         "\", which does not exist");
  }
  if (!function.is_functionalized) functionalize(function.region);
  function.is_functionalized = true;
  return function.region;
}

// A branch of an If, or the condition or the body of a While. It was either extracted from
// TensorFlow 1 control flow, or is the function that the attribute names.
const Region& region_of(NodeContext& node, int index, std::string_view attribute) {
  node.ignore("Tout output_shapes");
  if (!node.def.regions.empty()) return *node.def.regions[index];
  const std::vector<std::string> names = node.get(attribute, &AttributeView::functions);
  require(names.size() == 1, "the attribute \"", attribute, "\" must name one function");
  return function_named(node, names[0]);
}

std::vector<bool> wanted_results(const NodeContext& node, const Region& region) {
  std::vector<bool> wanted(region.results.size());
  for (int port = 0; port < std::ssize(wanted); ++port) wanted[port] = node.wants(port);
  return wanted;
}

SubgraphBuilder builder_for(const NodeLocation& caller, const Region& region,
                            std::vector<bool> wanted) {
  return
      [caller, &region, wanted = std::move(wanted)](GraphScope& scope, const EdgeValues& operands) {
        return translate(scope, region, operands, wanted, caller);
      };
}

SubgraphBuilder builder_for_wanted(const NodeContext& node, const Region& region) {
  return builder_for(node.location, region, wanted_results(node, region));
}

EdgeValues read_partitioned_call(NodeContext& node) {
  node.ignore("config config_proto executor_type");
  return builder_for_wanted(node, region_of(node, 0, "f"))(node.scope, node.operands());
}

EdgeValues read_if(NodeContext& node) {
  const Wire condition = node[0];
  require(may_equal(condition.shape(), {}), "its condition must be a scalar, not ",
          condition.shape());
  return emit_if(node.scope, condition, node.operands(1),
                 builder_for_wanted(node, region_of(node, 0, "then_branch")),
                 builder_for_wanted(node, region_of(node, 1, "else_branch")));
}

// A Case as a binary tree of Ifs over the branches from `begin` up to `end`. The last operand is
// the index of the branch to take.
SubgraphBuilder choice_among(const std::vector<SubgraphBuilder>& branches, std::size_t begin,
                             std::size_t end) {
  return [&branches, begin, end](GraphScope& scope, const EdgeValues& operands) {
    if (end == begin + 1) return branches[begin](scope, {operands.begin(), operands.end() - 1});
    const std::size_t middle = (begin + end) / 2;
    const Wire is_early = operands.back().wire < static_cast<double>(middle);
    return emit_if(scope, is_early, operands, choice_among(branches, begin, middle),
                   choice_among(branches, middle, end));
  };
}

EdgeValues read_case(NodeContext& node) {
  node.ignore("Tout output_shapes");
  std::vector<SubgraphBuilder> branches;
  for (const std::string& name : node.get("branches", &AttributeView::functions)) {
    branches.push_back(builder_for_wanted(node, function_named(node, name)));
  }
  require(!branches.empty(), "it has no branches");
  // An index out of range takes the last branch.
  const Wire index = node[0];
  EdgeValues operands = node.operands(1);
  operands.emplace_back(
      select(index < 0, index.scalar(static_cast<double>(branches.size())), index));
  return choice_among(branches, 0, branches.size())(node.scope, operands);
}

// Marks the loop variables that `ends` depend on. With `follows_results`, it also marks those that
// a marked variable's next value depends on.
void mark_needed(const Region& region, std::vector<Edge> ends, bool follows_results,
                 std::vector<bool>& needed) {
  std::map<int, std::size_t> parameters;
  for (std::size_t at = 0; at < needed.size(); ++at) {
    parameters[region.parameters[at].node] = at;
    if (follows_results && needed[at] && at < region.results.size())
      ends.push_back(region.results[at]);
  }
  for (std::set<int> seen; !ends.empty();) {
    const int node = ends.back().node;
    ends.pop_back();
    if (!seen.insert(node).second) continue;
    const std::vector<Edge>& inputs = region.body->nodes[node].inputs;
    if (!parameters.contains(node)) {
      ends.insert(ends.end(), inputs.begin(), inputs.end());
      continue;
    }
    const std::size_t at = parameters.at(node);
    needed[at] = true;
    if (follows_results && at < region.results.size()) ends.push_back(region.results[at]);
  }
}

// A loop that was traced for training also accumulates values that only its gradient needs, so only
// the needed loop variables are translated.
EdgeValues read_while(NodeContext& node) {
  const Region& condition = region_of(node, 0, "cond");
  const Region& body = region_of(node, 1, "body");
  require(std::ssize(condition.parameters) == node.size() &&
              std::ssize(body.parameters) == node.size() && std::ssize(body.results) <= node.size(),
          "its functions do not take its ", node.size(), " inputs");
  std::vector<bool> needed(node.size());
  for (int port = 0; port < node.size(); ++port) needed[port] = node.wants(port);
  mark_needed(condition, condition.results, false, needed);
  mark_needed(body, body.effects, true, needed);
  needed.resize(body.results.size());
  // A reference that is used as a loop variable supplies only the initial value. The loop does not
  // write to it.
  EdgeValues operands = node.operands();
  for (std::size_t at = 0; at < needed.size(); ++at) {
    const Variable* variable = operands[at].variable;
    if (variable != nullptr && !variable->is_handle) operands[at] = node.scope.read(operands[at]);
  }
  return emit_while(node.scope, operands, builder_for(node.location, condition, {true}),
                    builder_for(node.location, body, needed));
}

}  // namespace

EdgeValues call_by_name(NodeContext& node) {
  return builder_for_wanted(node, function_named(node, node.def.op))(node.scope, node.operands());
}

Family function_ops() {
  return {
      {"Case StatelessCase", read_case},
      {"If StatelessIf", read_if},
      {"PartitionedCall StatefulPartitionedCall", read_partitioned_call},
      {"StatelessWhile While", read_while},
  };
}

}  // namespace netlift::tensorflow
