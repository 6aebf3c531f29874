// The ops that run functions: calls, branches and loops.

#include "read/tensorflow/flow/schedule.h"
#include "read/tensorflow/flow/structure.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/subgraph.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

const Region& function_named(const Call& call, const std::string& name) {
  std::map<std::string, Function>& functions = call.frame.translation.definitions.functions;
  require(functions.contains(name), "the function \"", name, "\" does not exist");
  Function& function = functions.at(name);
  if (function.dangling_result) {
    fail("the function \"", name, "\" returns \"", *function.dangling_result,
         "\", which does not exist");
  }
  if (!function.is_structured) structure(function.region);
  function.is_structured = true;
  return function.region;
}

// One of the two parts of an If or a While: cut out of the graph, or else named by an attribute.
const Region& region_of(Call& call, int index, std::string_view attribute) {
  call.ignore({"Tout", "output_shapes"});
  if (!call.node.regions.empty()) return *call.node.regions[index];
  const std::vector<std::string> names = call.functions(attribute);
  require(names.size() == 1, "the attribute \"", attribute, "\" must name one function");
  return function_named(call, names[0]);
}

std::vector<bool> wanted_results(const Call& call, const Region& region) {
  std::vector<bool> wanted(region.results.size());
  for (int port = 0; port < std::ssize(wanted); ++port) wanted[port] = call.wants(port);
  return wanted;
}

Part part_of(const Caller& caller, const Region& region, std::vector<bool> wanted) {
  return [caller, &region, wanted = std::move(wanted)](Frame& frame, const Items& operands) {
    return translate(frame, region, operands, wanted, caller);
  };
}

Part branch_of(const Call& call, const Region& region) {
  return part_of(call.caller, region, wanted_results(call, region));
}

Items partitioned_call(Call& call) {
  call.ignore({"config", "config_proto", "executor_type"});
  return branch_of(call, region_of(call, 0, "f"))(call.frame, call.operands());
}

Items branch(Call& call) {
  const Wire condition = call[0];
  require(may_equal(condition.shape(), {}), "its condition must be a scalar, not ",
          condition.shape());
  return emit_if(call.frame, condition, call.operands(1),
                 branch_of(call, region_of(call, 0, "then_branch")),
                 branch_of(call, region_of(call, 1, "else_branch")));
}

// Halves the branches from `begin` up to `end`. The last operand is the index of the one to take.
Part choice_among(const std::vector<Part>& branches, std::size_t begin, std::size_t end) {
  return [&branches, begin, end](Frame& frame, const Items& operands) {
    if (end == begin + 1) return branches[begin](frame, {operands.begin(), operands.end() - 1});
    const std::size_t middle = (begin + end) / 2;
    const Wire is_early =
        compare(Relation::less, operands.back().wire, static_cast<double>(middle));
    return emit_if(frame, is_early, operands, choice_among(branches, begin, middle),
                   choice_among(branches, middle, end));
  };
}

Items choose(Call& call) {
  call.ignore({"Tout", "output_shapes"});
  std::vector<Part> branches;
  for (const std::string& name : call.functions("branches")) {
    branches.push_back(branch_of(call, function_named(call, name)));
  }
  require(!branches.empty(), "it has no branches");
  // An index out of range takes the last branch.
  const Wire index = call[0];
  Items operands = call.operands(1);
  operands.emplace_back(select(compare(Relation::less, index, 0),
                               index.scalar(static_cast<double>(branches.size())), index));
  return choice_among(branches, 0, branches.size())(call.frame, operands);
}

// Marks the parameters that `ends` depend on, and with them the results that replace them.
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

// A loop that was traced for training also collects what only its gradient needs.
Items loop(Call& call) {
  const Region& condition = region_of(call, 0, "cond");
  const Region& body = region_of(call, 1, "body");
  require(std::ssize(condition.parameters) == call.size() &&
              std::ssize(body.parameters) == call.size() && std::ssize(body.results) <= call.size(),
          "its functions do not take its ", call.size(), " inputs");
  std::vector<bool> needed(call.size());
  for (int port = 0; port < call.size(); ++port) needed[port] = call.wants(port);
  mark_needed(condition, condition.results, false, needed);
  mark_needed(body, body.effects, true, needed);
  needed.resize(body.results.size());
  // A reference that enters as a loop variable gives only its first value.
  Items operands = call.operands();
  for (std::size_t at = 0; at < needed.size(); ++at) {
    const Variable* variable = operands[at].variable;
    if (variable != nullptr && !variable->is_handle) operands[at] = call.frame.read(operands[at]);
  }
  return emit_while(call.frame, operands, part_of(call.caller, condition, {true}),
                    part_of(call.caller, body, needed));
}

}  // namespace

Items call_by_name(Call& call) {
  return branch_of(call, function_named(call, call.node.op))(call.frame, call.operands());
}

Table function_ops() {
  return {
      {"Case", choose},
      {"If", branch},
      {"PartitionedCall", partitioned_call},
      {"StatefulPartitionedCall", partitioned_call},
      {"StatelessCase", choose},
      {"StatelessIf", branch},
      {"StatelessWhile", loop},
      {"While", loop},
  };
}

}  // namespace netlift::tensorflow
