#include "read/caffe2/reader.h"

#include <algorithm>

#include "base/error_context.h"
#include "base/files/model_file.h"
#include "base/option.h"
#include "base/text/suggestion.h"
#include "compose/custom.h"
#include "read/caffe2/inputs.h"
#include "read/caffe2/locate.h"
#include "read/caffe2/ops/table.h"
#include "read/common/foreign.h"
#include "read/common/names.h"

namespace netlift::caffe2 {
namespace {

files::Path predict_net_file(const files::Path& path) {
  if (!path.is_folder()) return path;
  const std::vector<std::string> names = predict_nets_in(path);
  require(!names.empty(), "the folder holds no Caffe2 predict net");
  require(names.size() == 1, ErrorKind::bad_input, "the folder holds several nets; name one of ",
          quoted_list(names));
  files::require_content(path / names[0]);
  return files::companion(path / names[0], names[0]);
}

// Tells the two kinds of net apart: an init net writes every blob before it reads it, whereas a
// predict net reads something from outside.
bool is_self_contained(const Net& net) {
  std::set<std::string> written;
  for (const Operation& op : net.ops) {
    for (const std::string& blob : op.inputs) {
      if (!written.contains(blob)) return false;
    }
    written.insert(op.outputs.begin(), op.outputs.end());
  }
  return true;
}

Net read_init_net(const files::Path& file) {
  file.use();
  // A net without ops or a name has no bytes.
  if (file.is_file() && file.size() == 0) return {};
  files::require_content(file);
  const std::string kind = is_net(file) ? "" : files::describe_foreign(file);
  require(kind.empty(), file.string(), " is ", kind);
  Net net = with_context(file.string(), [&] { return read_net(file); });
  const auto is_typed = [](const Operation& op) { return !op.type.empty(); };
  require(std::ranges::all_of(net.ops, is_typed) && is_self_contained(net), file.string(),
          " is not an init net, which makes every blob that it reads");
  return net;
}

// One value for each of the op's outputs, or none for an output that only training computes. An op
// that cannot be translated gives Unsupported nodes, so that the rest can still be inspected.
std::vector<Wire> results_of(const Operation& op, Workspace& workspace) {
  std::vector<Wire> operands;
  for (const std::string& blob : op.inputs) operands.push_back(workspace.find(blob));
  const ErrorScope scope(ErrorKind::unsupported);
  try {
    Graph& graph = workspace.recorder.graph();
    const std::optional<CustomLayer> code =
        find_custom_layer(workspace.recorder.options(), graph.origin()->name, op.type,
                          [&] { return attributes_json(op.attributes); });
    if (!code) return translate_op(op, workspace);
    std::vector<Wire> results = emit_custom(graph, *code, operands, op.outputs.size());
    results.resize(op.outputs.size());
    return results;
  } catch (const Error& error) {
    const std::vector<Fact> facts(op.outputs.size(), {DType::float32, Shape::unranked()});
    return emit_unsupported(workspace.recorder.graph(), error, operands, facts);
  }
}

// An op that lists no outputs may still write any blob, as a Load of a whole database does. Nothing
// would depend on an Unsupported node in its place, so the whole net has to be refused.
void require_no_hidden_effect(const Operation& op) {
  require(!op.outputs.empty() || is_among(op.type, "Checkpoint Print Save Summarize"),
          ErrorKind::unsupported, "an op (", op.type,
          ") lists no outputs, and what it does to the blobs is not known");
}

void run_init_net(const Net& net, Workspace& workspace) {
  for (const Operation& op : net.ops) {
    require_no_hidden_effect(op);
    if (op.outputs.empty()) continue;
    workspace.recorder.graph().set_origin(
        std::make_shared<const Origin>(Origin{"op", op.outputs[0], op.type}));
    const std::vector<Wire> results = results_of(op, workspace);
    for (std::size_t index = 0; index < results.size(); ++index) {
      workspace.blobs[op.outputs[index]] = results[index];
    }
  }
}

void run_layer(const Operation& op, Workspace& workspace) {
  require_no_hidden_effect(op);
  OpRecorder& recorder = workspace.recorder;
  recorder.begin_layer(op.name, op.outputs.empty() ? "" : op.outputs[0], op.type,
                       attributes_json(op.attributes));
  std::vector<Wire> operands;
  for (const std::string& blob : op.inputs) {
    operands.push_back(workspace.find(blob));
    recorder.read(blob);
  }
  const Wire replacement = op.outputs.empty() ? Wire() : recorder.replacement(operands);
  std::vector<Wire> results = replacement ? std::vector{replacement} : results_of(op, workspace);
  results.resize(op.outputs.size());
  for (std::size_t index = 0; index < results.size(); ++index) {
    const std::string& blob = op.outputs[index];
    workspace.blobs[blob] = results[index] ? recorder.write(blob, results[index]) : Wire();
  }
}

// The workspace outlives a run, so the next one starts from what this one left in a weight.
void carry_states(Workspace& workspace) {
  for (const auto& [blob, first] : workspace.states) {
    const Wire last = workspace.find(blob);
    // If the dtype or shape changed, the blob was reused for something else, and is not carried.
    if (last && last.dtype() == first.dtype() && may_equal(last.shape(), first.shape())) {
      workspace.recorder.graph().update_state(first.value(), last.value());
    }
  }
}

// A net that lists no outputs ends in the results that no later op reads.
std::vector<std::string> output_names(const Net& net) {
  if (!net.external_outputs.empty()) return net.external_outputs;
  std::vector<std::string> names;
  for (const Operation& op : net.ops) {
    for (const std::string& blob : op.inputs) std::erase(names, blob);
    if (!op.outputs.empty()) names.push_back(op.outputs[0]);
  }
  return names;
}

std::vector<Port> outputs_of(Workspace& workspace) {
  std::vector<Port> outputs;
  for (const std::string& blob : output_names(workspace.predict_net)) {
    require(workspace.blobs.contains(blob), "no op writes the output \"", blob, "\"");
    const Wire value = workspace.find(blob);
    if (!value) {
      workspace.recorder.builder().network().notes.push_back(
          text("the output \"", blob, "\" is left out, as Caffe2 makes it only in training"));
    } else if (std::ranges::count(outputs, blob, &Port::name) == 0) {
      outputs.push_back({blob, value.value()});
    }
  }
  return outputs;
}

}  // namespace

bool recognizes(const files::Path& path) {
  return path.is_folder() ? !predict_nets_in(path).empty() : is_net(path);
}

Network read(const files::Path& path, const LoadOptions& options) {
  const files::Path file = predict_net_file(path);
  const Net net = read_net(file);
  require(
      !is_self_contained(net),
      "this is a Caffe2 init net, which holds only weights; open the predict net, and name this "
      "file with ",
      option("weights"), " if it is not found");
  const files::Path init_file =
      options.weights.empty() ? init_net_beside(file) : path.at(options.weights);
  const files::Path info_file = files::companion(file, "value_info.json");

  OpRecorder recorder(options);
  recorder.builder().network().format = "caffe2";
  Workspace workspace{recorder, net};
  if (!init_file.empty()) run_init_net(read_init_net(init_file), workspace);
  declare_inputs(workspace,
                 info_file.empty() ? std::map<std::string, Fact>() : read_value_info(info_file),
                 !init_file.empty());
  if (!workspace.absent.empty()) {
    recorder.builder().network().notes.emplace_back(
        options.random_weights_seed
            ? "only the init net says how wide each layer is, and there is none: the widths are "
              "made up, so this is not the real model's time"
            : "there is no init net, and only that says how wide each layer is");
  }
  for (const Operation& op : net.ops) {
    for (const std::string& blob : op.outputs) recorder.expect_write(blob);
  }
  for (const Operation& op : net.ops) run_layer(op, workspace);
  carry_states(workspace);
  const std::vector<Port> outputs = outputs_of(workspace);
  return std::move(recorder).finish(outputs);
}

std::vector<std::string> supported_ops() { return table().names(); }

}  // namespace netlift::caffe2
