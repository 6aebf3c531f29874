#include "tools/latency/paddleslim/operation.h"

#include <algorithm>

#include "base/fail.h"
#include "base/option.h"
#include "compose/wire.h"
#include "ops/conv.h"
#include "ops/pool.h"
#include "ops/softmax.h"
#include "tools/latency/stand_in_weights.h"

namespace netlift::latency::paddleslim {
namespace {

class KeyWriter {
 public:
  explicit KeyWriter(char separator) : separator_(separator) {}

  template <class... Fields>
  void add(const Fields&... fields) {
    ((key_ += text(key_.empty() ? "" : text(separator_), fields)), ...);
  }

  void add_shape(std::vector<std::int64_t> shape) {
    shape.resize(std::max<std::size_t>(shape.size(), 3), 1);
    add(1);
    for (const std::int64_t size : shape) add(size);
  }

  // A width that differs from the height follows all other fields.
  void add_pair(Operation::Pair pair, int late_index = 1) {
    add(pair[0]);
    if (pair[0] != pair[1]) late_ += text(separator_, pair[late_index]);
  }

  std::string key() const { return key_ + late_; }

 private:
  char separator_;
  std::string key_;
  std::string late_;
};

Wire weight_like(Wire x, const std::vector<std::int64_t>& shape) {
  return x.constant(stand_in_weight(DType::float32, shape));
}

Wire activation_named(const std::string& name, Wire x) {
  if (name == "prelu") return binary(BinaryFunction::prelu, x, weight_like(x, {1}));
  if (name == "sigmoid") return activate({Activation::Kind::sigmoid}, x);
  if (name == "elu") return activate({Activation::Kind::elu, 1, 1}, x);
  if (name == "leaky_relu") return activate({Activation::Kind::leaky_relu, 0.02}, x);
  return activate(Activation::relu(6), x);
}

Wire computed(const Operation& op, Wire x) {
  using Kind = Operation::Kind;
  const auto both = [](Operation::Pair pair) { return Axes(pair.begin(), pair.end()); };
  const ops::Window window{.strides = both(op.stride),
                           .dilations = both(op.dilation),
                           .before = both(op.padding),
                           .after = both(op.padding),
                           .rounds_up = op.rounds_up};
  const std::int64_t channels = x.shape()[-1].number();
  switch (op.kind) {
    case Kind::conv:
      x = emit(ops::Conv{window, op.groups},
               {x, weight_like(x, {op.size[0], op.size[1], channels / op.groups, op.filters})});
      return op.has_bias ? x + weight_like(x, {op.filters}) : x;
    case Kind::batch_norm: return x * weight_like(x, {channels}) + weight_like(x, {channels});
    case Kind::eltwise:
      return binary(op.code == 1   ? BinaryFunction::multiply
                    : op.code == 2 ? BinaryFunction::add
                                   : BinaryFunction::maximum,
                    x, weight_like(x, x.shape().sizes()));
    case Kind::activation: return activation_named(op.function, x);
    case Kind::pooling:
      if (op.is_global) return reduce(ops::Reduce::Kind::mean, x, {1, 2});
      return emit(ops::Pool{op.code == 1 ? ops::Pool::Kind::max : ops::Pool::Kind::average,
                            both(op.size), window},
                  {x});
    default: return emit(ops::Softmax{}, {x});
  }
}

}  // namespace

std::string key_of(const Operation& operation, Spelling spelling) {
  using Kind = Operation::Kind;
  KeyWriter key(spelling == Spelling::light_nas ? ' ' : ',');
  switch (operation.kind) {
    case Kind::none: return "";
    case Kind::conv: key.add("conv", int{operation.has_bias}, int{operation.has_relu}); break;
    case Kind::batch_norm: key.add("batch_norm", operation.has_relu ? "relu" : "None"); break;
    case Kind::eltwise: key.add("eltwise", operation.code); break;
    case Kind::pooling: key.add("pooling", int{operation.is_global}); break;
    case Kind::softmax: key.add("softmax", operation.code); break;
    case Kind::activation:
      if (spelling == Spelling::light_nas) key.add("activation");
      key.add(operation.function);
  }
  key.add_shape(operation.shape);
  if (operation.kind == Kind::conv) key.add(operation.filters, operation.groups);
  if (operation.kind == Kind::conv || operation.kind == Kind::pooling) {
    key.add_pair(operation.size);
    // PaddleSlim repeats the height of a convolution's padding where it means the width.
    key.add_pair(operation.padding, operation.kind == Kind::conv ? 0 : 1);
    key.add_pair(operation.stride);
  }
  if (operation.kind == Kind::conv) key.add_pair(operation.dilation);
  if (operation.kind == Kind::pooling) key.add(int{operation.rounds_up}, operation.code);
  return key.key();
}

Graph graph_of(const Operation& operation) {
  require(std::ranges::count(operation.shape, free_size) == 0,
          "an op of a free size cannot be timed; fix the input's shape with ", option("shapes"));
  std::vector<std::int64_t> shape = operation.shape;
  shape.resize(std::max<std::size_t>(shape.size(), 3), 1);
  std::rotate(shape.begin(), shape.begin() + 1, shape.end());
  shape.insert(shape.begin(), 1);
  Graph graph;
  const Wire y = computed(operation, {graph, graph.add_input("x", DType::float32, shape)});
  graph.add_output("y", (operation.has_relu ? activate(Activation::relu(), y) : y).value());
  return graph;
}

}  // namespace netlift::latency::paddleslim
