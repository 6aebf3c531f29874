#pragma once

#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "base/budget.h"
#include "base/error_context.h"
#include "graph/network.h"
#include "model/input_index.h"
#include "model/model_files.h"
#include "netlift/model.h"

namespace netlift {

namespace runtime {
class Program;
}

/// A tensor as the public API describes it.
TensorInfo describe(const std::string& name, DType dtype, const Shape& shape);

/// The state that all copies of one Model share: its network, its packed weights, and the
/// description that the public API returns.
class LoadedModel {
 public:
  LoadedModel(std::string file_name, Network read, Precision precision);

  /// The simplified and packed graph, made on the first call so that inspecting stays quick.
  std::shared_ptr<const runtime::Program> program() const;

  /// A version of this model in which the `given` optional inputs must be fed. The most recent
  /// version is cached, so that sessions share its packed weights.
  Model with_inputs(const std::set<std::string>& given) const;

  Precision precision() const { return precision_; }

  /// Calls `action`, which rewrites or runs the graph, within the model's limits. Any exception
  /// becomes an Error that names the model.
  template <class Action>
  decltype(auto) within_limits(Action&& action) const {
    Limits limits = network.limits;
    // The nodes were counted during the load, and each rewrite would count them again.
    limits.nodes = std::numeric_limits<std::int64_t>::max();
    const Budget budget(limits);
    const ErrorScope scope(ErrorKind::bad_input);
    // A tool may run a nameless copy inside the original's call, so that errors name it only once.
    return name.empty() ? action() : with_context(name, action);
  }

  std::string name;
  Network network;
  InputIndex input_index{network.graph};
  /// Moved out of `network`. Otherwise a modified copy of the network would still hold the function
  /// that translates the original file, and would lose its modifications when that is called.
  OptionalInputs optional_inputs = std::exchange(network.optional_inputs, {});
  /// Empty if the model was loaded from memory.
  DiskSource source;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  std::vector<TensorInfo> tensors;
  /// The entries of those three lists. Where names coincide, the earlier list wins.
  std::map<std::string_view, const TensorInfo*> tensors_by_name;
  std::vector<Layer> layers;
  /// For a simplified model, the number of layers that the original had.
  std::size_t layers_in_file = network.layers.size();
  std::int64_t parameters = 0;
  std::optional<std::int64_t> macs;
  std::vector<std::string> unsupported;
  bool has_weights = true;
  bool is_stateful = false;

 private:
  Precision precision_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const runtime::Program> program_;
  mutable std::set<std::string> last_given_;
  mutable std::optional<Model> last_with_inputs_;
};

/// Gives netlift's own code access to the private parts of Model and Weight.
struct ModelAccess {
  static Model model_of(std::string name, Network network, Precision precision = {}) {
    return Model(
        std::make_shared<const LoadedModel>(std::move(name), std::move(network), precision));
  }
  static const LoadedModel& loaded(const Model& model) { return *model.loaded_; }
  static Weight weight_of(const SourceWeight& source) {
    return Weight(std::make_shared<const SourceWeight>(source));
  }
};

}  // namespace netlift
