#include "read/caffe2/inputs.h"

#include <algorithm>

#include "base/text/suggestion.h"
#include "read/caffe2/ops/table.h"
#include "read/common/names.h"

namespace netlift::caffe2 {
namespace {

using Names = std::vector<std::string>;

// The first place where the net reads a blob that it has not written.
struct Use {
  const Operation* op = nullptr;
  std::size_t position = 0;

  bool is_weight() const {
    if (position == 0) return false;
    const OpEntry* entry = table().find(op->type);
    // Nets that were translated from Caffe or ONNX scale and shift channels by broadcasting.
    return (entry != nullptr && entry->has_weights) ||
           OpAttributes(op->attributes).has("broadcast then_net");
  }
};

// The blobs that the net reads before writing them, which are its inputs and its weights.
struct ExternalBlobs {
  /// The net's own external_input list comes first, in its order.
  Names names;
  std::map<std::string, Use> uses;
};

ExternalBlobs external_blobs(const Net& net) {
  ExternalBlobs external;
  std::set<std::string> written;
  Names unlisted;
  for (const Operation& op : net.ops) {
    for (std::size_t position = 0; position < op.inputs.size(); ++position) {
      const std::string& blob = op.inputs[position];
      if (!written.contains(blob) && external.uses.emplace(blob, Use{&op, position}).second) {
        unlisted.push_back(blob);
      }
    }
    written.insert(op.outputs.begin(), op.outputs.end());
  }
  std::set<std::string> seen;
  for (const Names& list : {net.external_inputs, unlisted}) {
    std::ranges::copy_if(list, std::back_inserter(external.names), [&](const std::string& blob) {
      return external.uses.contains(blob) && seen.insert(blob).second;
    });
  }
  return external;
}

// Exporters fill an input with one zero, so that the blob exists before the first run.
bool is_dummy(Wire filled) { return filled.shape().is_fixed() && filled.shape().size() == 1; }

// Guesses the inputs when the init net fills every blob. The candidates are the blobs that no op
// takes as a weight, and those that hold a dummy are inputs. If no dummy is an op's first operand,
// the first candidate is taken to be an input too, which the exporter filled with sample data.
Names filled_inputs(const Workspace& workspace, const ExternalBlobs& external) {
  Names data;
  std::ranges::copy_if(external.names, std::back_inserter(data), [&](const std::string& blob) {
    return !external.uses.at(blob).is_weight();
  });
  const auto holds_dummy = [&](const std::string& blob) {
    return is_dummy(workspace.find(blob)) && workspace.find(blob).fact().scalar() == 0;
  };
  const bool has_sample = std::ranges::none_of(data, [&](const std::string& blob) {
    return holds_dummy(blob) && external.uses.at(blob).position == 0;
  });
  Names names;
  for (const std::string& blob : data) {
    if (holds_dummy(blob) || (has_sample && blob == data[0])) names.push_back(blob);
  }
  return names;
}

Names choose_inputs(Workspace& workspace, const ExternalBlobs& external,
                    const std::map<std::string, Fact>& value_info, bool has_init_net) {
  Names names;
  for (const std::string& blob : external.names) {
    const bool is_open =
        !workspace.find(blob) && (has_init_net || !external.uses.at(blob).is_weight());
    if (is_open || value_info.contains(blob)) names.push_back(blob);
  }
  if (names.empty() && has_init_net) {
    names = filled_inputs(workspace, external);
    workspace.recorder.builder().network().notes.push_back(
        text("the init net fills every blob; ", quoted_list(names), " was taken for the input"));
  }
  for (const std::string& blob : external.names) {
    const bool is_given = workspace.recorder.options().shapes.contains(blob);
    if (is_given && std::ranges::count(names, blob) == 0) names.push_back(blob);
  }
  return names;
}

// An input's dtype and shape, as far as they follow from the op that first reads it.
Fact implied_by(const Use& use, const Workspace& workspace) {
  const Operation& op = *use.op;
  const bool is_index = use.position > 0 && op.type.ends_with("Gather");
  Fact fact{is_index ? DType::int64 : DType::float32, Shape::unranked()};
  if (op.type != "Conv" || use.position > 0 || op.inputs.size() < 2) return fact;
  OpAttributes attributes(op.attributes);
  const bool is_channels_last = attributes.string("order", "NCHW") == "NHWC";
  const std::int64_t groups = attributes.integer("group", 1);
  const Wire filter = workspace.find(op.inputs[1]);
  const LoadOptions& options = workspace.recorder.options();
  if (filter && filter.shape().is_fixed() && filter.rank() >= 3 && groups >= 1) {
    const int axis = is_channels_last ? -1 : 1;
    fact.shape = Shape::unknown(filter.rank()).with(axis, filter.shape()[axis] * groups);
  } else if (!filter && options.random_weights_seed && options.shapes.empty()) {
    // Making up the weights needs an input shape, so assume that of the model zoo's classifiers.
    fact.shape = is_channels_last ? Shape{1, 224, 224, 3} : Shape{1, 3, 224, 224};
  }
  return fact;
}

// The blobs that one run leaves changed for the next. Repeating an idempotent op in place changes
// nothing, so a weight that only such ops write is still a constant.
std::set<std::string> changed_by_each_run(const Net& net) {
  constexpr std::string_view idempotent =
      "Abs Cast Ceil Clip Copy Flatten FlattenToVec Floor NanCheck Relu ReluN Reshape "
      "StopGradient";
  std::set<std::string> changed;
  for (const Operation& op : net.ops) {
    const bool is_in_place =
        !op.inputs.empty() && !op.outputs.empty() && op.inputs[0] == op.outputs[0];
    if (is_in_place && is_among(op.type, idempotent)) continue;
    changed.insert(op.outputs.begin(), op.outputs.end());
  }
  return changed;
}

}  // namespace

void declare_inputs(Workspace& workspace, const std::map<std::string, Fact>& value_info,
                    bool has_init_net) {
  const ExternalBlobs external = external_blobs(workspace.predict_net);
  const Names inputs = choose_inputs(workspace, external, value_info, has_init_net);
  std::map<std::string, Wire> declared;
  for (const std::string& blob : inputs) {
    const Wire sample = workspace.find(blob);
    const Fact fact = value_info.contains(blob)     ? value_info.at(blob)
                      : sample && !is_dummy(sample) ? sample.fact()
                                                    : implied_by(external.uses.at(blob), workspace);
    declared[blob] = workspace.recorder.add_input(blob, fact.dtype, fact.shape);
  }
  const std::set<std::string> changed = changed_by_each_run(workspace.predict_net);
  for (const std::string& blob : external.names) {
    if (declared.contains(blob)) continue;
    if (Wire weight = workspace.find(blob)) {
      if (const Constant initial = weight.fact().constant; initial && changed.contains(blob)) {
        weight = workspace.states[blob] = {weight.graph(), weight.graph().add_state(blob, initial)};
      }
      declared[blob] = workspace.recorder.add_weight(blob, weight);
    } else {
      workspace.absent.insert(blob);
    }
  }
  declared.merge(workspace.blobs);
  workspace.blobs = std::move(declared);
}

}  // namespace netlift::caffe2
