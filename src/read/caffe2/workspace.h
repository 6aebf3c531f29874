#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>

#include "read/caffe2/net.h"
#include "read/common/op_recorder.h"

namespace netlift::caffe2 {

/// What the ops of a model's two nets share.
struct Workspace {
  OpRecorder& recorder;
  const Net& predict_net;
  /// What each blob holds so far.
  std::map<std::string, Wire> blobs;
  /// Weights that no init net fills. Each leaves this set when an op makes a stand-in for it.
  std::set<std::string> absent;
  /// Weights that the predict net overwrites, each as it is at the start of a run.
  std::map<std::string, Wire> states;
  /// The results of FbGemmPack: float16 matrices of [inputs, outputs].
  std::set<Value> packed;
  /// The flattened inputs of FC ops, by tensor and axis. The passes merge several products into one
  /// only if they read the same value, so each input must be flattened only once.
  std::map<std::pair<Value, std::int64_t>, Wire> flattened;

  Wire constant(const Constant& value) const {
    return {recorder.graph(), recorder.graph().add_constant(value)};
  }
  /// No value if the blob holds nothing.
  Wire find(const std::string& blob) const {
    const auto found = blobs.find(blob);
    return found == blobs.end() ? Wire() : found->second;
  }
};

}  // namespace netlift::caffe2
