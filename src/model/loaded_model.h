#pragma once

#include <limits>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "base/budget.h"
#include "base/error_context.h"
#include "graph/network.h"
#include "model/model_files.h"
#include "netlift/model.h"

namespace netlift {

namespace runtime {
class Program;
}

/// A tensor as the public API describes it.
TensorInfo describe(const std::string& name, DType dtype, const Shape& shape);

/// What the copies of one Model share: the network, and what the public API says about it.
class LoadedModel {
 public:
  LoadedModel(std::string file_name, Network read, Precision precision);

  /// The simplified and packed graph, made on the first call so that inspecting stays quick.
  std::shared_ptr<const runtime::Program> program() const;

  /// This model with some of its optional inputs as inputs. The last such model is kept, so that
  /// sessions share its packed weights.
  Model with_inputs(const std::set<std::string>& given) const;

  Precision precision() const { return precision_; }

  /// Calls `action`, which rewrites or runs the graph, within the model's limits. What it throws
  /// becomes an Error that names the model.
  template <class Action>
  decltype(auto) within_limits(Action&& action) const {
    Limits limits = network.limits;
    // They were counted when they were read, and each rewrite would count them again.
    limits.nodes = std::numeric_limits<std::int64_t>::max();
    const Budget budget(limits);
    const ErrorScope scope(ErrorKind::bad_input);
    // A copy that a tool runs within the original's limits has no name, or it would be said twice.
    return name.empty() ? action() : with_context(name, action);
  }

  std::string name;
  Network network;
  /// They are taken out of `network`, so that a changed copy of that cannot lead back to the file.
  OptionalInputs optional_inputs = std::exchange(network.optional_inputs, {});
  /// It has no files if the model came from memory.
  DiskSource source;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  std::vector<TensorInfo> tensors;
  std::vector<Layer> layers;
  /// More than `layers` holds, if this is a simplified model.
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

/// How netlift's own code reaches behind the public classes.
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
