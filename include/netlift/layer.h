#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "netlift/tensor.h"

namespace netlift {

struct SourceWeight;

/// What is known about one of a model's tensors before a run.
struct TensorInfo {
  /// The name that the model's framework gives it.
  std::string name;
  DType dtype = DType::float32;
  /// `free_size` stands for a size that each run may choose, or that follows from one.
  /// There is no shape at all if even the number of axes is unknown.
  std::optional<std::vector<std::int64_t>> shape;
};

/// One of a layer's weights, under the file's name for it and in the file's dtype and layout.
/// It stays valid after its Model is gone.
class NETLIFT_API Weight {
 public:
  const std::string& name() const;
  DType dtype() const;
  const std::vector<std::int64_t>& shape() const;

  /// False if the file holds only the architecture.
  bool has_values() const;
  /// A copy of the values. Throws if there are none.
  Tensor values() const;

 private:
  friend struct ModelAccess;
  explicit Weight(std::shared_ptr<const SourceWeight> source) : source_(std::move(source)) {}

  std::shared_ptr<const SourceWeight> source_;
};

/// One of the file's own layers, before any rewrite. A layer that is called twice is listed once.
struct Layer {
  std::string name;
  /// The framework's word for it, such as "Conv2D".
  std::string type;
  /// Its settings as the file has them: the text of one JSON object.
  std::string settings;
  /// The names of the tensors that it reads.
  std::vector<std::string> inputs;
  std::vector<TensorInfo> outputs;
  std::vector<Weight> weights;
  /// The total number of elements in its weights.
  std::int64_t parameters = 0;
  /// Its multiply-adds, counted as Model::macs counts them. Unknown for an unsupported layer too.
  std::optional<std::int64_t> macs;
};

}  // namespace netlift
