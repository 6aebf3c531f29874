#include <algorithm>
#include <deque>

#include "base/option.h"
#include "read/keras/layers/cell.h"
#include "read/keras/layers/layers.h"

namespace netlift::keras {
namespace {

// The arguments of a recurrent layer, and what Bidirectional overrides in each of its two
// directions.
struct RnnOptions {
  Wire sequence;
  Wire mask;
  /// Each cell of a stack takes its states from the front.
  std::deque<Wire> initial_states;
  bool flips_direction = false;
  bool is_in_bidirectional = false;
  std::string state_name;
};

struct RnnResult {
  /// If this is a sequence, its time steps are in the input's order, even for a backward layer.
  Wire output;
  /// Empty unless the layer returns them.
  std::vector<Wire> states;
  bool is_sequence = false;
  bool went_backwards = false;
  int time_axis = 1;
};

// Translates one recurrent layer, which has one cell or a stack of them.
class RnnBuilder {
 public:
  RnnBuilder(LayerCall& call, RnnOptions options) : call_(call), options_(std::move(options)) {
    LayerSettings& settings = call.settings;
    result_.is_sequence = settings.flag("return_sequences");
    result_.went_backwards = settings.flag("go_backwards") != options_.flips_direction;
    result_.time_axis = settings.flag("time_major") ? 0 : 1;
    zeroes_masked_steps_ = settings.flag("zero_output_for_mask");
    // tf.keras's Bidirectional sets zero_output_for_mask to return_sequences. Standalone Keras has
    // no such setting.
    if (options_.is_in_bidirectional && options_.mask &&
        zeroes_masked_steps_ != result_.is_sequence &&
        call.dialect().is_since_tensorflow({1, result_.is_sequence ? 13 : 14})) {
      zeroes_masked_steps_ = result_.is_sequence;
    }
    has_initial_states_ = !options_.initial_states.empty();
    is_unrolled_ = settings.flag("unroll");
    is_stateful_ = settings.flag("stateful");
    if (is_stateful_ && has_initial_states_ && call.major_version() < 3) {
      not_supported("a stateful layer with an initial state is not supported");
    }
    if (is_stateful_ && call.layer.is_within("TimeDistributed")) {
      not_supported("a stateful layer within TimeDistributed is not supported");
    }
    if (options_.mask && options_.mask.rank() == 3 && options_.mask.shape()[2] == 1) {
      options_.mask = squeeze(options_.mask, {2});
    }
    if (options_.mask && options_.mask.rank() != 2) {
      not_supported("a mask of the shape ", options_.mask.shape(), " is not supported");
    }
  }

  RnnResult run() && {
    sequence_ = move_axis(cast(options_.sequence, call_.dtype()), result_.time_axis, 1);
    if (options_.mask) options_.mask = move_axis(options_.mask, result_.time_axis, 1);
    if (call_.layer.type == "RNN") {
      call_.settings.ignore("cell");
      run_cell_layer(call_.sublayer("cell"));
    } else {
      run_cell(read_cell(call_, sequence_, "cell/"));
    }
    require(options_.initial_states.empty(), "it is given too many initial states");
    if (result_.is_sequence) result_.output = move_axis(sequence_, 1, result_.time_axis);
    if (!call_.settings.flag("return_state")) result_.states.clear();
    return result_;
  }

 private:
  void run_cell_layer(Layer& cell) {
    LayerCall call = call_.sublayer_call(cell, sequence_);
    call.check_training();
    if (cell.type == "StackedRNNCells" && cell.kind == Layer::Kind::built_in) {
      call.settings.ignore("cells");
      require(!cell.children.empty(), "it stacks no cells");
      for (const auto& [key, inner] : cell.children) run_cell_layer(*inner);
    } else {
      run_cell(read_cell(call, sequence_, ""));
    }
    call.settings.require_all_read();
  }

  Wire initial_state(const Cell& cell) {
    if (has_initial_states_) {
      require(!options_.initial_states.empty(), "it is given too few initial states");
      const Wire state = cast(options_.initial_states.front(), cell.projected.dtype());
      options_.initial_states.pop_front();
      return cell.format ? cell.format->to_channels_last(state) : state;
    }
    if (!is_stateful_) return {};
    const Shape& projected = cell.projected.shape();
    const Shape shape = join({projected[0]}, projected.part(2, projected.rank()))
                            .with(-1, cell.recurrent_kernel.shape()[-2]);
    if (!shape.is_fixed())
      not_supported("its state needs a fixed shape; give one with ", option("shapes"));
    const std::string name = text(options_.state_name, "/state_", states_made_++);
    Graph& graph = call_.graph();
    if (std::ranges::count(graph.states(), name, &State::name) > 0) {
      not_supported("a stateful layer that is called twice is not supported");
    }
    const Wire zeros = expand(cell.projected.scalar(0), {cell.projected.integers(shape.sizes())});
    return {graph, graph.add_state(name, zeros.fact().constant)};
  }

  // True if masked time steps at the start of a sequence output the initial state, as in the
  // symbolic loop of early releases. Otherwise they output zeros.
  bool starts_from_state() const {
    const Dialect& dialect = call_.dialect();
    if (!dialect.is_standalone()) return !dialect.is_since_tensorflow({1, 13}) && !is_unrolled_;
    return !dialect.is_since({2, 2, 5}) && !is_unrolled_ && !dialect.is_theano();
  }

  void run_cell(Cell cell) {
    cell.op.backwards = result_.went_backwards;
    cell.op.zeroes_masked_steps = zeroes_masked_steps_;
    const Wire initial[] = {initial_state(cell), cell.op.cell == ops::Recurrent::Cell::lstm
                                                     ? initial_state(cell)
                                                     : Wire()};
    const std::vector<Wire> outputs =
        emit_all(cell.op, {cell.projected, cell.recurrent_kernel, initial[0], initial[1],
                           options_.mask, cell.reset_bias});
    const auto in_own_layout = [&](Wire x) {
      return cell.format ? cell.format->from_channels_last(x) : x;
    };
    for (std::size_t index = 1; index < outputs.size(); ++index) {
      if (is_stateful_ && !has_initial_states_) {
        call_.graph().update_state(initial[index - 1].value(), outputs[index].value());
      }
      result_.states.push_back(in_own_layout(outputs[index]));
    }
    Wire sequence = outputs[ops::Recurrent::sequence];
    if (options_.mask && initial[0] && starts_from_state()) {
      const ops::Accumulate count{ops::Accumulate::Kind::sum, 1, false, result_.went_backwards};
      const Wire has_begun = emit(count, {int32(options_.mask)}) > 0;
      sequence = select(with_trailing_axes(has_begun, sequence.rank() - 2), sequence,
                        unsqueeze(initial[0], {1}));
    }
    sequence_ = in_own_layout(sequence);
    // Under a mask the last output need not be the last state.
    const bool may_differ = options_.mask && (zeroes_masked_steps_ || initial[0]);
    result_.output = may_differ ? pick(sequence_, 1, result_.went_backwards ? 0 : -1)
                                : in_own_layout(outputs[ops::Recurrent::final_h]);
  }

  LayerCall& call_;
  RnnOptions options_;
  RnnResult result_;
  Wire sequence_;
  bool zeroes_masked_steps_;
  bool has_initial_states_;
  bool is_stateful_;
  bool is_unrolled_;
  int states_made_ = 0;
};

RnnOptions read_rnn_options(LayerCall& call) {
  RnnOptions options{.sequence = call.input(0), .state_name = call.layer.path};
  // Keras 2 appends the initial states to the inputs, and may list them as an argument too.
  const KerasTensors given =
      call.tensors(call.settings["initial_state"], options.sequence.rank() - 1);
  const std::span<const KerasTensor> appended = std::span(call.inputs).subspan(1);
  for (const KerasTensor& state : appended.empty() ? std::span(given) : appended) {
    options.initial_states.push_back(state.value);
  }
  // Keras 3 fills in a `mask` argument only for a call that has one tensor argument.
  if (call.major_version() < 3 || given.empty() || call.settings["mask"])
    options.mask = call.mask();
  return options;
}

// From 3.16 a recurrent layer uses its mask but does not propagate it.
Wire sequence_mask(LayerCall& call, const RnnResult& result) {
  if (!result.is_sequence) return {};
  return call.mask_if(call.output_mask(), [&] { return !call.dialect().is_since({3, 16}); });
}

// Keras returns a sequence in the order in which it was computed.
Wire in_output_order(const RnnResult& result, bool is_reversed_again) {
  const bool reverses = result.is_sequence && result.went_backwards != is_reversed_again;
  return reverses ? reverse(result.output, result.time_axis) : result.output;
}

KerasTensors recurrent(LayerCall& call) {
  const RnnResult result = RnnBuilder(call, read_rnn_options(call)).run();
  KerasTensors outputs(in_output_order(result, false), sequence_mask(call, result));
  outputs.insert(outputs.end(), result.states.begin(), result.states.end());
  return outputs;
}

RnnResult run_direction(LayerCall& call, RnnOptions options, bool is_backward) {
  const char* key = is_backward ? "backward_layer" : "forward_layer";
  auto& states = options.initial_states;
  const auto middle = states.begin() + std::ssize(states) / 2;
  is_backward ? states.erase(states.begin(), middle) : states.erase(middle, states.end());
  options.is_in_bidirectional = true;
  options.flips_direction = is_backward && !call.settings["backward_layer"];
  options.state_name += text('/', key);
  LayerCall direction = call.sublayer_call(call.sublayer(key), options.sequence);
  if (layer_builder(direction.layer, call.dialect()) != recurrent)
    not_supported("it wraps a ", direction.layer.type);
  direction.check_training();
  RnnResult result = RnnBuilder(direction, std::move(options)).run();
  direction.settings.require_all_read();
  return result;
}

KerasTensors bidirectional(LayerCall& call) {
  call.settings.ignore("layer");
  const RnnOptions options = read_rnn_options(call);
  const RnnResult forward = run_direction(call, options, false);
  const RnnResult backward = run_direction(call, options, true);
  const Wire a = cast(in_output_order(forward, false), call.dtype());
  const Wire b = cast(in_output_order(backward, true), call.dtype());
  const Wire mask = sequence_mask(call, forward);

  const std::string mode = call.settings.string("merge_mode", "");
  KerasTensors outputs(a, mask);
  if (mode.empty()) {
    outputs.emplace_back(b, mask);
  } else if (mode == "concat") {
    outputs[0].value = concat({a, b}, -1);
  } else {
    using enum BinaryFunction;
    const Wire merged = binary(
        choose<BinaryFunction>("merge_mode", mode, {{"sum", add}, {"ave", add}, {"mul", multiply}}),
        a, b);
    outputs[0].value = mode == "ave" ? merged / 2 : merged;
  }
  outputs.insert(outputs.end(), forward.states.begin(), forward.states.end());
  outputs.insert(outputs.end(), backward.states.begin(), backward.states.end());
  return outputs;
}

}  // namespace

LayerEntries recurrent_layers() {
  return {
      {"Bidirectional", bidirectional},
      {"ConvLSTM#D CuDNNGRU CuDNNLSTM GRU LSTM RNN SimpleRNN", recurrent},
  };
}

}  // namespace netlift::keras
