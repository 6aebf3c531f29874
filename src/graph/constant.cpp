#include "graph/constant.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <mutex>
#include <utility>

#include "base/allocate.h"
#include "base/fail.h"
#include "base/files/file_range.h"
#include "base/option.h"
#include "tensor/extents.h"

namespace netlift {
namespace {

// Constants up to this size (biases, statistics, shapes) are read or computed at once and stored.
// Larger ones (kernels, embedding tables) are read or computed when they are packed.
constexpr std::int64_t max_eager_elements = 4096;

// Bounds the work and the recursion in Constant::tensor, however a graph chains its constants.
constexpr int max_deferred_steps = 16;

}  // namespace

// The values of a constant that lie in a file.
class FileValues {
 public:
  explicit FileValues(files::FileRange range) : range_(std::move(range)) {}

  // Callers whose results are alive at the same time share one copy. The lock is not held while
  // reading, so that other threads and forked children never wait for the disk.
  std::shared_ptr<std::byte> get() {
    std::unique_lock lock(mutex_);
    if (std::shared_ptr<std::byte> bytes = in_use_.lock()) return bytes;
    lock.unlock();
    std::shared_ptr<std::byte> bytes = allocate(static_cast<std::int64_t>(range_.size()));
    range_.read(0, {bytes.get(), range_.size()});
    lock.lock();
    in_use_ = bytes;
    if (++reads_ >= max_reads) kept_ = bytes;
    return bytes;
  }

 private:
  // Values that are read this often are kept. Otherwise the reference interpreter would read a
  // weight in each iteration of a loop, and constant folding once for each slice of it.
  static constexpr int max_reads = 8;

  files::FileRange range_;
  std::mutex mutex_;
  std::weak_ptr<std::byte> in_use_;
  std::shared_ptr<std::byte> kept_;
  int reads_ = 0;
};

struct Constant::Content {
  DType dtype;
  std::vector<std::int64_t> shape;
  Tensor values;
  std::vector<Constant> sources;
  Recipe recipe;
  int steps = 0;
  bool fits_float16 = false;
  std::shared_ptr<FileValues> in_file;
};

Constant::Constant(Tensor tensor)
    : content_(
          std::make_shared<Content>(Content{tensor.dtype(), tensor.shape(), std::move(tensor)})) {}

Constant Constant::from_file(DType dtype, std::vector<std::int64_t> shape,
                             const files::FileRange& bytes) {
  static_assert(std::endian::native == std::endian::little);
  check_limits(dtype, shape);
  const std::uint64_t wanted = product(shape) * size_of(dtype);
  require(bytes.size() == wanted, "a tensor of ", dtype, " ", shape, " takes ", wanted,
          " bytes but has ", bytes.size());
  // Masks and indices feed the arithmetic on shapes, which runs again for each new input shape.
  const bool is_bool = dtype == DType::boolean;
  const bool is_weight = !is_bool && dtype != DType::int32 && dtype != DType::int64;
  if (is_weight && product(shape) > max_eager_elements && bytes.is_from_disk()) {
    Constant constant = shape_only(dtype, std::move(shape));
    constant.content_->in_file = std::make_shared<FileValues>(bytes);
    return constant;
  }
  // In a file any byte but 0 is true, and in memory only 1 is.
  Tensor values = Tensor::uninitialized(is_bool ? DType::uint8 : dtype, std::move(shape));
  bytes.read(0, values.bytes());
  return is_bool ? values.cast(dtype) : values;
}

Constant Constant::shape_only(DType dtype, std::vector<std::int64_t> shape) {
  check_limits(dtype, shape);
  Constant constant;
  constant.content_ = std::make_shared<Content>(Content{dtype, std::move(shape)});
  return constant;
}

Constant Constant::derived(DType dtype, std::vector<std::int64_t> shape,
                           std::vector<Constant> sources, Recipe recipe) {
  check_limits(dtype, shape);
  int steps = 1;
  for (const Constant& source : sources) {
    if (!source) continue;
    if (!source.has_values()) return shape_only(dtype, std::move(shape));
    steps += source.content_->steps;
  }
  const bool is_eager = product(shape) <= max_eager_elements || steps > max_deferred_steps;
  Constant constant;
  constant.content_ = std::make_shared<Content>(
      Content{dtype, std::move(shape), {}, std::move(sources), std::move(recipe), steps});
  return is_eager ? Constant(constant.tensor()) : constant;
}

DType Constant::dtype() const { return content_->dtype; }

const std::vector<std::int64_t>& Constant::shape() const { return content_->shape; }

bool Constant::has_values() const {
  return content_ && (content_->in_file || content_->values || content_->recipe);
}

Tensor Constant::tensor() const {
  if (!has_values()) fail("the model has no weights; name their file with ", option("weights"));
  if (content_->values) return content_->values;
  if (content_->in_file) {
    const std::shared_ptr<std::byte> bytes = content_->in_file->get();
    return Tensor::view(dtype(), shape(), bytes.get(), bytes);
  }
  std::vector<Tensor> sources;
  sources.reserve(content_->sources.size());
  for (const Constant& source : content_->sources) {
    sources.push_back(source ? source.tensor() : Tensor());
  }
  return content_->recipe(sources);
}

const Constant::Recipe& Constant::recipe() const { return content_->recipe; }
const std::vector<Constant>& Constant::sources() const { return content_->sources; }

std::vector<Constant> Constant::held_sources() const {
  if (!content_->recipe) return {*this};
  std::vector<Constant> held;
  for (const Constant& source : content_->sources) {
    if (source) std::ranges::copy(source.held_sources(), std::back_inserter(held));
  }
  return held;
}

bool Constant::fits_float16() const { return dtype() == DType::float16 || content_->fits_float16; }

Constant Constant::marked_as_fitting_float16() const {
  auto content = std::make_shared<Content>(*content_);
  content->fits_float16 = true;
  Constant constant;
  constant.content_ = std::move(content);
  return constant;
}

}  // namespace netlift
