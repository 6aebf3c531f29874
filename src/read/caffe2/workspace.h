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
  oplist::Listing& listing;
  const Net& predict_net;
  /// What each blob holds so far.
  std::map<std::string, Wire> blobs;
  /// Weights that no init net fills, and for which no op has asked yet.
  std::set<std::string> absent;
  /// Weights that the predict net overwrites, each as it is at the start of a run.
  std::map<std::string, Wire> states;
  /// The results of FbGemmPack: float16 matrices of [inputs, outputs].
  std::set<Value> packed;
  /// By tensor and axis. The products of one input must share it flattened, to be merged later.
  std::map<std::pair<Value, std::int64_t>, Wire> flattened;

  Wire constant(const Constant& value) const {
    return {listing.graph(), listing.graph().add_constant(value)};
  }
  /// No value if the blob holds nothing.
  Wire find(const std::string& blob) const {
    const auto found = blobs.find(blob);
    return found == blobs.end() ? Wire() : found->second;
  }
};

}  // namespace netlift::caffe2
