#include "read/tensorflow/file/saved_variables.h"

#include <sstream>

#include "read/tensorflow/file/object_graph.h"
#include "tensor/strided.h"

namespace netlift::tensorflow {
namespace {

constexpr int max_call_depth = 8;

// One element of a node's operand that is a constant list of strings.
std::optional<std::string> string_operand(const Body& body, const NodeDef& node, int operand,
                                          int index) {
  if (operand >= node.operand_count()) return std::nullopt;
  const Attribute* value =
      body.nodes[body.through_identities(node.inputs[operand]).node].attribute("value");
  if (value == nullptr || value->texts.empty()) return std::nullopt;
  return value->texts[std::min<std::size_t>(index, value->texts.size() - 1)];
}

// The part of a partitioned variable that a slice specification such as "10 4 0,5:-" names.
Tensor part_of(const Tensor& whole, const std::string& slice) {
  std::istringstream extents(slice.substr(slice.rfind(' ') + 1));
  std::vector<std::int64_t> shape = whole.shape();
  Extents start = Extents::zeros(whole.rank());
  for (int axis = 0; axis < whole.rank(); ++axis) {
    std::string extent;
    std::getline(extents, extent, ':');
    if (extent == "-") continue;
    char comma = 0;
    require(bool(std::istringstream(extent) >> start[axis] >> comma >> shape[axis]) &&
                start[axis] >= 0 && shape[axis] >= 0 &&
                shape[axis] <= whole.shape()[axis] - start[axis],
            "the slice \"", slice, "\" does not fit the checkpoint's shape ", whole.shape());
  }
  Tensor part = Tensor::uninitialized(whole.dtype(), shape);
  const Extents strides = strides_of(whole.shape());
  copy_region(whole, {offset_of(start, strides), strides}, part);
  return part;
}

}  // namespace

SavedVariables::SavedVariables(const ModelDef& definitions, const files::Path& index)
    : definitions_(definitions), checkpoint_(index) {
  if (const std::optional<Edge> restore = definitions.body.find(definitions.restore_op)) {
    trace_restores(definitions.body, {*restore}, {}, 0);
  }
}

// Walks back from the saver's restore op, and records the checkpoint key of each variable that is
// assigned from a RestoreV2. Inside a function, `variables` maps its arguments to nodes of the main
// graph.
void SavedVariables::trace_restores(const Body& body, std::vector<Edge> pending,
                                    const std::map<int, int>& variables, int depth) {
  if (depth > max_call_depth || !traced_.insert(&body).second) return;
  const auto variable_at = [&](Edge edge) {
    const int node = body.through_identities(edge).node;
    return depth == 0 ? node : variables.contains(node) ? variables.at(node) : -1;
  };
  std::vector<bool> is_seen(body.nodes.size());
  while (!pending.empty()) {
    const int number = pending.back().node;
    pending.pop_back();
    if (is_seen[number]) continue;
    is_seen[number] = true;
    const NodeDef& node = body.nodes[number];
    pending.insert(pending.end(), node.inputs.begin(), node.inputs.end());

    if ((node.op == "Assign" || node.op == "AssignVariableOp") && node.operand_count() == 2) {
      Edge value = body.through_identities(node.inputs[1]);
      // A Saver with `reshape=True` has a Reshape here. A checkpoint whose shape really differs is
      // refused when the variable is read.
      if (const NodeDef& last = body.nodes[value.node];
          last.op == "Reshape" && !last.inputs.empty()) {
        value = body.through_identities(last.inputs[0]);
      }
      const NodeDef& restore = body.nodes[value.node];
      const std::optional<std::string> key = string_operand(body, restore, 1, value.port);
      if (restore.op != "RestoreV2" || !key) continue;
      sources_[variable_at(node.inputs[0])] = {
          *key, string_operand(body, restore, 2, value.port).value_or("")};
    }
    const Function* callee = definitions_.callee_of(node);
    if (callee == nullptr) continue;
    const Region& region = callee->region;
    std::map<int, int> arguments;
    for (int at = 0; at < std::min<int>(node.operand_count(), region.parameters.size()); ++at) {
      arguments[region.parameters[at].node] = variable_at(node.inputs[at]);
    }
    std::vector<Edge> ends = region.results;
    ends.insert(ends.end(), region.effects.begin(), region.effects.end());
    trace_restores(*region.body, std::move(ends), arguments, depth + 1);
  }
}

std::optional<SavedVariables::Source> SavedVariables::source_of(int node) {
  const auto restored = sources_.find(node);
  if (restored != sources_.end() && checkpoint_.contains(restored->second.key)) {
    return restored->second;
  }
  if (!object_keys_) object_keys_ = keys_by_object_graph(definitions_, checkpoint_);
  if (object_keys_->contains(node)) return Source{object_keys_->at(node)};
  // A graph without a saver gets TensorFlow 1's default one, whose keys are the nodes' names. If
  // there is a saver, such a key may belong to a different variable, so it is not used.
  const std::string& name = definitions_.body.nodes[node].name;
  if (sources_.empty() && checkpoint_.contains(name)) return Source{name};
  return std::nullopt;
}

std::optional<Constant> SavedVariables::read(int node) {
  const std::optional<Source> source = source_of(node);
  if (!source) return std::nullopt;
  Constant& whole = tensors_[source->key];
  if (!whole) whole = checkpoint_.read(source->key);
  return source->slice.empty() ? whole : part_of(whole.tensor(), source->slice);
}

}  // namespace netlift::tensorflow
