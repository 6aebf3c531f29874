#include "tools/latency/networks.h"

#include <cmath>
#include <random>

#include "compose/math.h"
#include "ops/complex.h"
#include "ops/conv.h"
#include "ops/conv_transpose.h"
#include "ops/fourier.h"
#include "ops/gather.h"
#include "ops/gather_nd.h"
#include "ops/normalize.h"
#include "ops/pool.h"
#include "ops/recurrent.h"
#include "ops/repeat.h"
#include "ops/resize.h"
#include "ops/softmax.h"
#include "ops/top_k.h"
#include "tensor/extents.h"
#include "tools/latency/stand_in_weights.h"

namespace netlift::latency {
namespace {

using Sizes = std::vector<std::int64_t>;
using Kind = Activation::Kind;
using Reduction = ops::Reduce::Kind;

constexpr std::uint32_t family_count = 10;

// Builds the calibration network of one number. The number chooses a family and seeds the sizes.
class NetworkGenerator {
 public:
  explicit NetworkGenerator(std::uint32_t number)
      : random_(number), round_(number / family_count), stores_halves_(round_ % 5 == 2) {}

  Graph finish(std::uint32_t number) && {
    constexpr std::array<Wire (NetworkGenerator::*)(), family_count> families{
        &NetworkGenerator::mobile_network,     &NetworkGenerator::dense_network,
        &NetworkGenerator::plain_network,      &NetworkGenerator::recurrent_network,
        &NetworkGenerator::mobile_network,     &NetworkGenerator::attention_network,
        &NetworkGenerator::plain_network,      &NetworkGenerator::assorted_steps,
        &NetworkGenerator::single_row_network, &NetworkGenerator::single_row_network};
    keep((this->*families[number % family_count])());
    return std::move(graph_);
  }

 private:
  // A random integer, both ends included. The standard distributions are avoided because they give
  // other numbers with each C++ library.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + random_() % (high - low + 1);
  }
  bool one_in(std::int64_t count) { return between(1, count) == 1; }
  std::int64_t pick(std::initializer_list<std::int64_t> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  // A random size, uniform on a logarithmic scale. Most are multiples of 8, as in real networks.
  std::int64_t size(double low, double high) {
    const auto drawn =
        static_cast<std::int64_t>(low * std::pow(high / low, between(0, 1000) / 1000.0));
    return drawn < 8 || one_in(5) ? drawn : ceil_div(drawn, 8) * 8;
  }

  void keep(Wire x) { graph_.add_output("output", x.value()); }
  Wire input(const Sizes& shape, DType dtype = DType::float32) {
    return {graph_, graph_.add_input("input", dtype, shape)};
  }
  static std::int64_t width(Wire x) { return x.shape()[-1].number(); }

  Wire weight(const Sizes& shape) {
    const Constant constant = stand_in_weight(DType::float32, shape);
    return {graph_,
            graph_.add_constant(stores_halves_ ? constant.marked_as_fitting_float16() : constant)};
  }

  Activation some_activation() {
    const std::array choices{Activation::relu(),
                             Activation::relu(6),
                             Activation::relu(),
                             Activation{Kind::swish},
                             Activation{Kind::hard_swish, 1.0 / 6, 0.5},
                             Activation{Kind::gelu},
                             Activation{Kind::leaky_relu, 0.1}};
    return choices[between(0, std::ssize(choices) - 1)];
  }

  Wire dense(Wire x, std::int64_t units) {
    return matmul(x, weight({width(x), units})) + weight({units});
  }

  Wire conv(Wire x, std::int64_t filters, std::int64_t side = 1, std::int64_t stride = 1,
            std::int64_t groups = 1) {
    const ops::Window window{.strides = {stride, stride}, .padding = ops::Padding::same};
    const std::int64_t height = side == 7 && groups == 1 && stride == 1 ? 1 : side;
    return emit(ops::Conv{window, groups},
                {x, weight({height, side, width(x) / groups, filters})}) +
           weight({filters});
  }

  Wire pool(Wire x, bool is_max, std::int64_t side, std::int64_t stride) {
    const ops::Window window{.strides = {stride, stride}, .padding = ops::Padding::same};
    return emit(
        ops::Pool{is_max ? ops::Pool::Kind::max : ops::Pool::Kind::average, {side, side}, window},
        {x});
  }

  Wire normalized(Wire x, const Axes& axes = {-1}) {
    return emit(ops::Normalize{axes, 1e-3}, {x}) * weight({width(x)}) + weight({width(x)});
  }

  Wire classified(Wire x) {
    return emit(ops::Softmax{}, {dense(reduce(Reduction::mean, x, {1, 2}), size(10, 1000))});
  }

  Wire inverted_block(Wire x, std::int64_t filters, std::int64_t stride,
                      const Activation& activation) {
    Wire y = one_in(5) ? x : activate(activation, conv(x, width(x) * between(2, 6)));
    y = activate(activation, conv(y, width(y), pick({3, 3, 3, 5, 5, 7}), stride, width(y)));
    if (one_in(3)) {
      const Wire mean = reduce(Reduction::mean, y, {1, 2}, true);
      y = y * activate({Kind::sigmoid},
                       conv(activate(activation, conv(mean, 4 + width(x) / 4)), width(y)));
    }
    y = conv(y, filters);
    return y.shape() == x.shape() ? y + x : y;
  }

  Wire plain_block(Wire x, std::int64_t filters, std::int64_t stride,
                   const Activation& activation) {
    const auto layer = [&](Wire from, std::int64_t count, std::int64_t side,
                           std::int64_t step = 1) {
      return activate(activation, conv(from, count, side, step));
    };
    if (stride > 1)
      return one_in(2) ? layer(x, filters, pick({1, 3}), 2) : pool(x, !one_in(3), pick({2, 3}), 2);
    const std::int64_t narrow = ceil_div(filters, 32) * 8;
    switch (between(0, 4)) {
      case 0: return layer(x, filters, 3);
      case 1:
        return activate(activation, conv(layer(layer(x, narrow, 1), narrow, 3), width(x)) + x);
      case 2: return conv(conv(layer(x, 4 * narrow, 1), 4 * narrow, 3, 1, narrow / 2), filters);
      case 3: {
        const Wire scaled = activate(activation, x * weight({width(x)}) + weight({width(x)}));
        return concat({x, conv(layer(scaled, 2 * narrow, 1), narrow, 3)}, -1);
      }
      default:
        return concat({layer(x, narrow, 1), layer(layer(x, narrow, 1), narrow, pick({5, 7})),
                       layer(pool(x, one_in(2), 3, 1), narrow, 1)},
                      -1);
    }
  }

  template <class Block>
  Wire image_network(Block block, std::int64_t filters, double growth) {
    const std::int64_t side = between(32, 256);
    const Activation activation = some_activation();
    Wire x = activate(activation, conv(input({one_in(8) ? 2 : 1, side, side, 3}), size(8, 64),
                                       pick({3, 3, 7}), 2));
    for (int stage = 0; stage < 5 && x.shape()[1].number() > 3; ++stage) {
      for (std::int64_t index = 0, count = between(1, 1 + stage); index < count; ++index) {
        x = (this->*block)(x, filters, index == 0 && stage > 0 ? 2 : 1, activation);
      }
      filters = size(filters * growth, filters * growth * 1.2);
    }
    return classified(activate(activation, conv(x, size(128, 2048))));
  }

  Wire mobile_network() {
    return image_network(&NetworkGenerator::inverted_block, size(8, 32), 1.6);
  }
  Wire plain_network() { return image_network(&NetworkGenerator::plain_block, size(12, 64), 1.8); }

  Wire dense_network() {
    // Every third of these networks has more weights than any cache holds.
    const bool is_huge = round_ % 3 == 0;
    const std::int64_t rows = size(2, is_huge ? 60 : 2000);
    return perceptron(rows,
                      is_huge ? 5000 : std::min<double>(size(24, 3000), 30'000 / std::sqrt(rows)));
  }

  // With a batch of one row, the time goes to fetching the weights. Successive networks of this
  // family have widths that fill each level of cache.
  Wire single_row_network() {
    constexpr std::array widths{4500, 40, 1500, 150, 2200, 600, 3000, 80, 1000, 300, 1800, 2600};
    return perceptron(1, widths[round_ % widths.size()]);
  }

  Wire perceptron(std::int64_t rows, double widest) {
    Wire x = input({rows, size(4, widest)});
    for (std::int64_t layer = between(2, 6); layer > 0; --layer) {
      x = activate(one_in(3) ? Activation{Kind::tanh} : some_activation(),
                   dense(x, size(widest / 3, widest)));
    }
    return emit(ops::Softmax{}, {dense(x, size(2, widest))});
  }

  Wire recurrent_network() {
    using Cell = ops::Recurrent::Cell;
    const std::array<ops::Recurrent, 4> cells{
        {{Cell::lstm}, {.cell = Cell::gru, .resets_after = true}, {Cell::simple}, {Cell::gru}}};
    const std::int64_t batch = one_in(3) ? size(2, 32) : 1;
    Wire x = input({batch, size(8, 200), size(4, 256)});
    for (std::int64_t layer = 0; layer < 4; ++layer) {
      const ops::Recurrent& cell = cells[(round_ + layer) % 4];
      const std::int64_t units = size(8, batch == 1 ? 700 : 200);
      x = emit(cell,
               {dense(x, cell.gate_count() * units), weight({units, cell.gate_count() * units})});
    }
    return dense(netlift::pick(x, 1, -1), size(2, 100));
  }

  Wire attention_network() {
    const std::int64_t tokens = size(8, 300);
    const std::int64_t heads = between(2, 8);
    const std::int64_t head = pick({16, 32, 32, 64, 64, 24});
    Wire x = emit(ops::Gather{}, {weight({64, heads * head}), input({1, tokens}, DType::int32)});
    for (std::int64_t layer = between(1, 4); layer > 0; --layer) {
      const auto project = [&](const Axes& order) {
        return transpose(reshape(dense(x, heads * head), {1, tokens, heads, head}), order);
      };
      Wire scores = matmul(project({0, 2, 1, 3}), project({0, 2, 3, 1}));
      if (one_in(2)) scores = scores / 8 + weight({tokens});
      const Wire mixed = matmul(emit(ops::Softmax{}, {scores}), project({0, 2, 1, 3}));
      x = normalized(dense(reshape(transpose(mixed, {0, 2, 1, 3}), {1, tokens, -1}), width(x)) + x);
      x = normalized(
          dense(activate(some_activation(), dense(x, width(x) * between(2, 4))), width(x)) + x);
    }
    return reduce(Reduction::mean, x, {1});
  }

  // Each function, and each step that the other families lack, on an input of its own size.
  Wire assorted_steps() {
    const auto image = [&] { return input({1, size(4, 48), size(4, 48), 4 * size(1, 24)}); };
    for (int kind = 1; kind <= static_cast<int>(Kind::mish); ++kind) {
      keep(activate({static_cast<Kind>(kind), 0.2, 0.5}, image()));
    }
    keep(activate(Activation::relu(), image()));
    using Unary = UnaryFunction;
    for (const Unary function :
         {Unary::abs, Unary::floor, Unary::ceil, Unary::negate, Unary::square, Unary::reciprocal,
          Unary::sqrt, Unary::rsqrt, Unary::exp, Unary::expm1, Unary::log, Unary::erf, Unary::sin,
          Unary::cos, Unary::atan}) {
      keep(unary(function, image()));
    }
    using Binary = BinaryFunction;
    for (const Binary function : {Binary::add, Binary::subtract, Binary::multiply, Binary::divide,
                                  Binary::minimum, Binary::maximum, Binary::prelu, Binary::power}) {
      const Wire x = image();
      keep(binary(function, x, one_in(2) ? input(x.shape().sizes()) : weight({width(x)})));
    }
    for (const std::int64_t axis : {1, 3}) {
      keep(reduce(Reduction::max, image(), {axis}));
      keep(reduce(Reduction::sum, image(), {axis}));
      keep(emit(ops::Softmax{axis}, {image()}));
      keep(slice(image(), axis, 1));
    }
    keep(normalized(image(), {1, 2}));
    keep(transpose(image(), {0, 3, 1, 2}));
    keep(transpose(input({1, 3, size(16, 200), size(16, 200)}), {0, 2, 3, 1}));
    keep(pad(image(), {0, 1, 1, 0}, {0, 1, 1, 0}));
    keep(reduce(Reduction::max, image() < 0, {3}));
    keep(cast(cast(image(), DType::int32), DType::float32));
    keep(cast(cast(image(), DType::float16), DType::float32));
    keep(expand(image(), {2, 1, 1, 1}));
    keep_indexing_and_integers(image());
    keep_reference_steps(input({size(4, 48), size(4, 96)}, DType::float64));
    Wire x = image();
    keep(emit(ops::Tile{}, {x, x.integers({1, 2, 1, 1})}));
    keep(only_where(x < 0, x));
    keep(emit(ops::TopK{}, {x, x.constant(Tensor::of<std::int64_t>({}, {1}))}));
    keep(conv(x, 2 * width(x), 3, 1, width(x)));
    keep(conv(x, width(x), 4, 1, width(x)));
    keep(conv(input({1, 6, 6, 128}), 128, 3));
    keep(emit(ops::ConvTranspose{{.strides = {2, 2}, .padding = ops::Padding::same}},
              {x, weight({between(2, 4), 3, width(x), size(8, 64)})}));
    x = image();
    const auto method = one_in(2) ? ops::Resize::Method::nearest : ops::Resize::Method::linear;
    return emit(ops::Resize{{1, 2}, method},
                {x, x.integers({2 * x.shape()[1].number(), 2 * x.shape()[2].number()})});
  }

  void keep_indexing_and_integers(Wire x) {
    const Wire table = weight({64, width(x)});
    const Wire rows = input({size(16, 500), 1}, DType::int32);
    const Wire counts =
        input({size(4, 48), size(16, 500)}, one_in(2) ? DType::int32 : DType::int64);
    keep(emit(ops::GatherND{}, {table, rows}));
    keep(emit(ops::Gather{}, {weight({64}), counts}));
    keep(emit(ops::ScatterND{}, {table, rows, input({rows.shape()[0].number(), width(x)})}));
    keep(counts + counts);
    keep(counts % counts.scalar(7));
    keep((counts > 3) & (counts < 40));
    keep(power(x, 1.5));
    keep(reverse(x, -1));
    keep(pad(x, {0, 0, 0, 1}, {0, 0, 0, 1}, ops::Pad::Mode::edge));
    keep(emit(ops::Accumulate{ops::Accumulate::Kind::sum, -1}, {x}));
    keep(emit(ops::TopK{}, {counts, x.integers({between(2, 16)})}));
    const Wire signal = input({size(2, 50), pick({64, 256, 400})});
    keep(emit(ops::Fourier{}, {emit(ops::MakeComplex{}, {signal, signal})}));
  }

  // In float64 these operators have no kernels.
  void keep_reference_steps(Wire x) {
    keep(select(x < sin(x), x, x * x));
    keep(reduce(Reduction::sum, x, {-1}));
    keep(cast(x, DType::int16));
    keep(emit(ops::TopK{}, {x, x.integers({1})}));
  }

  Graph graph_;
  std::mt19937 random_;
  // How many times the families have been gone through before this network.
  std::int64_t round_;
  bool stores_halves_;
};

}  // namespace

Graph calibration_network(std::uint32_t number) { return NetworkGenerator(number).finish(number); }

}  // namespace netlift::latency
