#include "read/caffe2/reader.h"

#include <algorithm>

#include "base/error_context.h"
#include "base/files/model_file.h"
#include "base/text/suggestion.h"
#include "compose/custom.h"
#include "read/caffe2/inputs.h"
#include "read/caffe2/locate.h"
#include "read/caffe2/ops/table.h"
#include "read/common/foreign.h"

namespace netlift::caffe2 {
namespace {

files::Path predict_net_file(const files::Path& path) {
  if (!path.is_folder()) return path;
  const std::vector<std::string> names = predict_nets_in(path);
  require(!names.empty(), "the folder holds no Caffe2 predict net");
  require(names.size() == 1, "the folder holds several nets; name one of ", quoted_list(names));
  files::require_content(path / names[0]);
  return files::companion(path / names[0], names[0]);
}

// An init net makes everything that it reads, and a predict net takes something from outside.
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

// One value for each of the op's outputs. One that Caffe2 does not make at inference is absent.
std::vector<Wire> results_of(const Operation& op, Workspace& workspace) {
  std::vector<Wire> operands;
  for (const std::string& blob : op.inputs) operands.push_back(workspace.find(blob));
  try {
    Graph& graph = workspace.listing.graph();
    const std::optional<CustomLayer> code =
        find_custom_layer(workspace.listing.options(), graph.origin()->name, op.type,
                          [&] { return op.attributes.json(); });
    if (!code) return call(op, workspace);
    std::vector<Wire> results = emit_custom(graph, *code, operands, op.outputs.size());
    results.resize(op.outputs.size());
    return results;
  } catch (const Error& error) {
    const std::vector<Fact> facts(op.outputs.size(), {DType::float32, Shape::unranked()});
    return oplist::placeholder(workspace.listing.graph(), error.what(), operands, facts);
  }
}

// No output depends on an op that lists none, so it cannot block one. Yet it may write any blob, as
// a Load of a whole database does.
void require_no_hidden_effect(const Operation& op) {
  const std::vector<std::string_view> harmless =
      oplist::words_of("Checkpoint Print Save Summarize");
  require(!op.outputs.empty() || std::ranges::count(harmless, op.type) > 0, "an op (", op.type,
          ") lists no outputs, and what it does to the blobs is not known");
}

void run_init_net(const Net& net, Workspace& workspace) {
  for (const Operation& op : net.ops) {
    require_no_hidden_effect(op);
    if (op.outputs.empty()) continue;
    workspace.listing.graph().set_origin(
        std::make_shared<const Origin>(Origin{"op", op.outputs[0], op.type}));
    const std::vector<Wire> results = results_of(op, workspace);
    for (std::size_t index = 0; index < results.size(); ++index) {
      workspace.blobs[op.outputs[index]] = results[index];
    }
  }
}

void run_layer(const Operation& op, Workspace& workspace) {
  require_no_hidden_effect(op);
  oplist::Listing& listing = workspace.listing;
  listing.begin_layer(op.name, op.outputs.empty() ? "" : op.outputs[0], op.type,
                      op.attributes.json());
  std::vector<Wire> operands;
  for (const std::string& blob : op.inputs) {
    operands.push_back(workspace.find(blob));
    listing.read(blob);
  }
  const Wire replacement = op.outputs.empty() ? Wire() : listing.replacement(operands);
  std::vector<Wire> results = replacement ? std::vector{replacement} : results_of(op, workspace);
  results.resize(op.outputs.size());
  for (std::size_t index = 0; index < results.size(); ++index) {
    const std::string& blob = op.outputs[index];
    workspace.blobs[blob] = results[index] ? listing.write(blob, results[index]) : Wire();
  }
}

// The workspace outlives a run, so the next one starts from what this one left in a weight.
void carry_states(Workspace& workspace) {
  for (const auto& [blob, first] : workspace.states) {
    const Wire last = workspace.find(blob);
    // Under another type or shape the blob is no longer that weight, and only a first run is
    // defined.
    if (last && last.dtype() == first.dtype() && may_equal(last.shape(), first.shape())) {
      workspace.listing.graph().update_state(first.value(), last.value());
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
      workspace.listing.builder().network().notes.push_back(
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
      "file with --weights if it is not found");
  const files::Path init_file =
      options.weights.empty() ? init_net_beside(file) : path.at(options.weights);
  const files::Path info_file = files::companion(file, "value_info.json");

  oplist::Listing listing(options);
  listing.builder().network().format = "caffe2";
  Workspace workspace{listing, net};
  if (!init_file.empty()) run_init_net(read_init_net(init_file), workspace);
  declare_inputs(workspace,
                 info_file.empty() ? std::map<std::string, Fact>() : read_value_info(info_file),
                 !init_file.empty());
  if (!workspace.absent.empty()) {
    listing.builder().network().notes.emplace_back(
        options.random_weights_seed
            ? "only the init net says how wide each layer is, and there is none: the widths are "
              "made up, so this is not the real model's time"
            : "there is no init net, and only that says how wide each layer is");
  }
  for (const Operation& op : net.ops) {
    for (const std::string& blob : op.outputs) listing.expect_write(blob);
  }
  for (const Operation& op : net.ops) run_layer(op, workspace);
  carry_states(workspace);
  const std::vector<Port> outputs = outputs_of(workspace);
  return std::move(listing).finish(outputs);
}

std::vector<std::string> supported_ops() { return table().names(); }

}  // namespace netlift::caffe2
