#include "ops/recurrent.h"

#include "graph/infer.h"
#include "ops/activate.h"
#include "ops/conv.h"
#include "ops/matmul.h"
#include "ops/rules.h"
#include "tensor/elements.h"

namespace netlift::ops {
namespace {

using Cell = Recurrent::Cell;

// Holds the states and the weights in float64, and advances the states one time step at a time.
class Recurrence {
 public:
  Recurrence(const Recurrent& op, Inputs in, const std::vector<std::int64_t>& state_shape)
      : op_(op),
        projected_(in[Recurrent::projected]),
        time_(in[Recurrent::projected].shape()[1]),
        units_(state_shape.back()),
        positions_(product(std::span(state_shape).subspan(1, state_shape.size() - 2))),
        weights_(in[Recurrent::weights].cast(DType::float64)),
        reset_bias_(given_or_zeros(in, Recurrent::reset_bias, {units_})),
        peepholes_(has_input(in, Recurrent::peepholes)
                       ? in[Recurrent::peepholes].cast(DType::float64)
                       : Tensor()),
        h_(given_or_zeros(in, Recurrent::initial_h, state_shape)),
        c_(given_or_zeros(in, Recurrent::initial_c, state_shape)) {}

  const Tensor& h() const { return h_; }
  const Tensor& c() const { return c_; }
  /// The number of state elements in one batch row.
  std::int64_t row_size() const { return positions_ * units_; }

  /// Advances the batch rows for which `is_active` holds.
  template <class IsActive>
  void step(std::int64_t time, IsActive is_active) {
    now_ = time;
    product_ = times_weights(h_);
    if (op_.cell == Cell::gru && !op_.resets_after) {
      Tensor reset = h_.clone();
      for (std::int64_t i = 0; i < h_.size(); ++i) reset.values<double>()[i] *= gate(1, i);
      reset_product_ = times_weights(reset);
    }
    for (std::int64_t i = 0; i < h_.size(); ++i) {
      if (is_active(i / row_size())) update(i, h_.values<double>()[i], c_.values<double>()[i]);
    }
  }

 private:
  static Tensor given_or_zeros(Inputs in, Recurrent::Input input,
                               const std::vector<std::int64_t>& shape) {
    return has_input(in, input) ? in[input].cast(DType::float64) : Tensor(DType::float64, shape);
  }

  Tensor times_weights(const Tensor& state) const {
    const Op product = state.rank() == 2 ? Op(MatMul{}) : Op(Conv{{.padding = Padding::same}});
    return run_op(product, std::array{state, weights_})[0];
  }

  // The two terms of a gate's sum for state element `i`: from the input, and from the state.
  double input_part(int gate, std::int64_t i) const {
    const std::int64_t position =
        (i / row_size() * time_ + now_) * positions_ + i % row_size() / units_;
    return projected_[(position * op_.gate_count() + gate) * units_ + i % units_];
  }
  double state_part(const Tensor& product, int gate, std::int64_t i) const {
    return product.values<double>()[(i / units_ * op_.gate_count() + gate) * units_ + i % units_];
  }
  double sum(int gate, std::int64_t i) const {
    return input_part(gate, i) + state_part(product_, gate, i);
  }
  double clip_and_activate(const Activation& activation, double sum) const {
    return activate(
        activation,
        op_.limit ? activate({Activation::Kind::clip, -*op_.limit, *op_.limit}, sum) : sum);
  }
  double gate(int gate, std::int64_t i) const { return clip_and_activate(op_.gate, sum(gate, i)); }
  double peephole_gate(int gate, int row, std::int64_t i, double c) const {
    const double peephole =
        peepholes_ ? peepholes_.values<double>()[row * units_ + i % units_] * c : 0;
    return clip_and_activate(op_.gate, sum(gate, i) + peephole);
  }

  void update(std::int64_t i, double& h, double& c) const {
    if (op_.cell == Cell::simple) {
      h = clip_and_activate(op_.activation, sum(0, i));
    } else if (op_.cell == Cell::lstm) {
      c = peephole_gate(1, 1, i, c) * c +
          peephole_gate(0, 0, i, c) * clip_and_activate(op_.activation, sum(2, i));
      h = peephole_gate(3, 2, i, c) * activate(op_.output_activation.value_or(op_.activation), c);
    } else {
      const double from_state =
          op_.resets_after
              ? gate(1, i) * (state_part(product_, 2, i) + reset_bias_.values<double>()[i % units_])
              : state_part(reset_product_, 2, i);
      h = gate(0, i) * h +
          (1 - gate(0, i)) * clip_and_activate(op_.activation, input_part(2, i) + from_state);
    }
  }

  const Recurrent& op_;
  const ElementReader<double> projected_;
  const std::int64_t time_;
  const std::int64_t units_;
  const std::int64_t positions_;
  const Tensor weights_;
  const Tensor reset_bias_;
  const Tensor peepholes_;
  Tensor h_;
  Tensor c_;
  std::int64_t now_ = 0;
  Tensor product_;
  Tensor reset_product_;
};

}  // namespace

std::vector<DType> Recurrent::dtypes(Facts in) const {
  const DType dtype = float_dtype(in, 2);
  for (const Input input : {initial_h, initial_c, reset_bias, peepholes}) {
    if (!in.has(input)) continue;
    require(in[input].dtype == dtype, "the input is ", dtype, " but a state or bias is ",
            in[input].dtype);
  }
  require(!in.has(mask) || in[mask].dtype == DType::boolean, "the mask must be bool");
  return std::vector<DType>(cell == Cell::lstm ? 3 : 2, dtype);
}

std::vector<Shape> Recurrent::shapes(Facts in) const {
  const Shape& x = in[projected].shape;
  const Shape& w = in[weights].shape;
  require(w.rank() >= 2 && x.rank() == w.rank() + 1, "recurrent weights of shape ", w,
          " do not suit an input of shape ", x);
  const Dim& units = w[-2];
  require(may_equal(w[-1], units * gate_count()) && may_equal(x[-1], w[-1]), units, " units need ",
          units * gate_count(), " gate values, but the weights give ", w[-1], " and the input ",
          x[-1]);
  const Shape steps = x.with(-1, units);
  const Shape state = join({x[0]}, steps.part(2, x.rank()));
  const auto check = [&](Input input, std::string_view what, const Shape& expected) {
    if (!in.has(input)) return;
    require(may_equal(in[input].shape, expected), "the ", what, " has the shape ", in[input].shape,
            " but must have ", expected);
  };
  check(initial_h, "initial state", state);
  check(initial_c, "initial cell state", state);
  check(mask, "mask", x.part(0, 2));
  check(reset_bias, "recurrent bias", {units});
  check(peepholes, "table of peepholes", {3, units});
  if (cell == Cell::lstm) return {steps, state, state};
  return {steps, state};
}

void Recurrent::run(Inputs in, Outputs out) const {
  Recurrence recurrence(*this, in, out[final_h].shape());
  const std::int64_t time_steps = in[projected].shape()[1];
  const std::int64_t row_size = recurrence.row_size();
  const ElementWriter<double> y(out[sequence]);
  std::vector<double> outputs(recurrence.h().size());
  for (std::int64_t step = 0; step < time_steps; ++step) {
    const std::int64_t time = backwards ? time_steps - 1 - step : step;
    const auto is_active = [&](std::int64_t row) {
      return !has_input(in, mask) || in[mask].bytes()[row * time_steps + time] != std::byte{};
    };
    recurrence.step(time, is_active);
    for (std::int64_t i = 0; i < std::ssize(outputs); ++i) {
      if (is_active(i / row_size)) {
        outputs[i] = recurrence.h().values<double>()[i];
      } else if (zeroes_masked_steps) {
        outputs[i] = 0;
      }
      y.set((i / row_size * time_steps + time) * row_size + i % row_size, outputs[i]);
    }
  }
  convert(recurrence.h(), out[final_h]);
  if (cell == Cell::lstm) convert(recurrence.c(), out[final_c]);
}

Dim Recurrent::macs(Facts in, const Shape& output) const {
  return output.part(0, output.rank() - 1).size() * in[weights].shape.size();
}

}  // namespace netlift::ops
