#include "read/tensorflow/file/object_graph.h"

#include <deque>

#include "base/fail.h"
#include "netlift/tensorflow.pb.h"

namespace netlift::tensorflow {
namespace {

// Walks the model's and the checkpoint's object graphs together from their roots, and returns the
// checkpoint key of each of the model's variables.
std::map<int, std::string> keys_by_object(const std::vector<ObjectChildren>& objects,
                                          const schema::CheckpointObjects& saved) {
  std::map<int, std::string> keys;
  std::vector<bool> is_matched(objects.size());
  for (std::deque<std::pair<int, int>> pending{{0, 0}}; !pending.empty(); pending.pop_front()) {
    const auto [own, other] = pending.front();
    require(own >= 0 && own < std::ssize(objects) && other >= 0 && other < saved.nodes_size(),
            "an object graph refers to an object that does not exist");
    if (is_matched[own]) continue;
    is_matched[own] = true;
    for (const auto& value : saved.nodes(other).attributes()) {
      if (value.name() == "VARIABLE_VALUE") keys[own] = value.checkpoint_key();
    }
    for (const schema::ObjectReference& child : saved.nodes(other).children()) {
      const auto found = objects[own].find(child.local_name());
      if (found != objects[own].end()) pending.emplace_back(found->second, child.node_id());
    }
  }
  return keys;
}

}  // namespace

std::map<int, std::string> keys_by_object_graph(const ModelDef& definitions,
                                                const Checkpoint& checkpoint) {
  const std::string entry = "_CHECKPOINTABLE_OBJECT_GRAPH";
  if (definitions.objects.empty() || !checkpoint.contains(entry)) return {};
  schema::CheckpointObjects saved;
  require(saved.ParseFromString(checkpoint.read_text(entry)),
          "the checkpoint's object graph is damaged");
  const std::map<int, std::string> by_object = keys_by_object(definitions.objects, saved);

  std::map<int, std::string> keys;
  for (const NodeDef& node : definitions.body.nodes) {
    const Function* callee = definitions.callee_of(node);
    if (callee == nullptr) continue;
    // A function's captured objects come after its declared arguments.
    int operand = node.operand_count() - static_cast<int>(callee->captured_objects.size());
    if (operand < 0) continue;
    for (const int object : callee->captured_objects) {
      const int variable = node.inputs[operand++].node;
      if (by_object.contains(object)) keys[variable] = by_object.at(object);
    }
  }
  return keys;
}

}  // namespace netlift::tensorflow
