#include "model/release.h"

#include <mutex>
#include <set>

#include "tensor/extents.h"

namespace netlift {
namespace {

// A smaller model is not worth depending on its files for.
constexpr std::int64_t least_model_bytes = 16 << 20;
constexpr std::int64_t least_weight_bytes = 16 << 10;

std::int64_t bytes_in(const Constant& constant) {
  return product(constant.shape()) * static_cast<std::int64_t>(size_of(constant.dtype()));
}

// The same files give the same order.
std::vector<Constant> large_weights(const Graph& graph) {
  std::vector<Constant> weights;
  std::set<Constant> listed;
  for (Value value{0}; std::cmp_less(value.index, graph.value_count()); ++value.index) {
    const Constant& constant = graph.fact(value).constant;
    if (!constant.has_values()) continue;
    for (const Constant& held : constant.held_sources()) {
      if (bytes_in(held) >= least_weight_bytes && listed.insert(held).second)
        weights.push_back(held);
    }
  }
  return weights;
}

class SecondReading {
 public:
  explicit SecondReading(std::function<Graph()> read) : read_(std::move(read)) {}

  Tensor weight(std::size_t index) {
    const std::scoped_lock lock(mutex_);
    if (weights_.empty()) weights_ = large_weights(read_());
    return weights_.at(index).tensor();
  }

 private:
  std::function<Graph()> read_;
  std::mutex mutex_;
  std::vector<Constant> weights_;
};

}  // namespace

void allow_release(const Graph& graph, std::function<Graph()> read_again) {
  const std::vector<Constant> weights = large_weights(graph);
  std::int64_t bytes = 0;
  for (const Constant& weight : weights) bytes += bytes_in(weight);
  if (bytes < least_model_bytes) return;
  const auto reading = std::make_shared<SecondReading>(std::move(read_again));
  for (std::size_t index = 0; index < weights.size(); ++index) {
    weights[index].allow_release([reading, index] { return reading->weight(index); });
  }
}

}  // namespace netlift
