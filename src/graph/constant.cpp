#include "graph/constant.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <utility>

#include "base/fail.h"
#include "base/option.h"
#include "tensor/extents.h"

namespace netlift {
namespace {

// Derived constants up to this size (biases, statistics, shapes) are computed at once and stored.
// Larger ones (kernels, embedding tables) keep their recipe and are computed when they are packed.
constexpr std::int64_t max_eager_elements = 4096;

// Bounds the work and the recursion in Constant::tensor, however a graph chains its constants.
constexpr int max_deferred_steps = 16;

// Guards the values of every constant that can be released.
std::mutex release_mutex;

}  // namespace

struct Constant::Content {
  DType dtype;
  std::vector<std::int64_t> shape;
  Tensor values;
  std::vector<Constant> sources;
  Recipe recipe;
  int steps = 0;
  bool fits_float16 = false;
  std::function<Tensor()> restore;
};

Constant::Constant(Tensor tensor)
    : content_(
          std::make_shared<Content>(Content{tensor.dtype(), tensor.shape(), std::move(tensor)})) {}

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
  return content_ && (content_->restore || content_->values || content_->recipe);
}

Tensor Constant::tensor() const {
  if (!has_values()) fail("the model has no weights; name their file with ", option("weights"));
  if (content_->restore) {
    std::unique_lock lock(release_mutex);
    Tensor held = content_->values;
    lock.unlock();
    return held ? held : content_->restore();
  }
  if (content_->values) return content_->values;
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

void Constant::allow_release(std::function<Tensor()> restore) const {
  content_->restore = std::move(restore);
}

void Constant::release() const {
  if (!content_->restore) return;
  Tensor freed_after_the_lock;
  const std::lock_guard lock(release_mutex);
  std::swap(content_->values, freed_after_the_lock);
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
