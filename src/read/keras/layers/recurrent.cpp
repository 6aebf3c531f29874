#include <algorithm>
#include <deque>

#include "read/keras/layers/arithmetic.h"
#include "read/keras/layers/cell.h"
#include "read/keras/layers/layers.h"

namespace netlift::keras {
namespace {

// How a recurrent layer is called. Bidirectional changes what its two halves would do alone.
struct Request {
  Wire sequence;
  Wire mask;
  /// Each cell takes its own from the front.
  std::deque<Wire> initial_states;
  bool turns_round = false;
  bool is_half = false;
  std::string state_name;
};

struct Result {
  /// A sequence is in the input's order.
  Wire output;
  /// Empty unless the layer returns them.
  std::vector<Wire> states;
  bool is_sequence = false;
  bool went_backwards = false;
  int time_axis = 1;
};

// One recurrent layer: one cell, or a stack of them.
class Recurrence {
 public:
  Recurrence(Call& call, Request request) : call_(call), request_(std::move(request)) {
    Settings& settings = call.settings;
    result_.is_sequence = settings.flag("return_sequences", false);
    result_.went_backwards = settings.flag("go_backwards", false) != request_.turns_round;
    result_.time_axis = settings.flag("time_major", false) ? 0 : 1;
    zeroes_masked_steps_ = settings.flag("zero_output_for_mask", false);
    // tf.keras's Bidirectional overrides that setting, and standalone Keras has no such setting.
    if (request_.is_half && request_.mask && zeroes_masked_steps_ != result_.is_sequence &&
        call.dialect().is_since_tensorflow({1, result_.is_sequence ? 13 : 14})) {
      zeroes_masked_steps_ = result_.is_sequence;
    }
    has_initial_states_ = !request_.initial_states.empty();
    is_unrolled_ = settings.flag("unroll", false);
    is_stateful_ = settings.flag("stateful", false);
    if (is_stateful_ && has_initial_states_ && call.generation() < 3) {
      not_supported("a stateful layer with an initial state is not supported");
    }
    if (is_stateful_ && call.layer.is_within("TimeDistributed")) {
      not_supported("a stateful layer within TimeDistributed is not supported");
    }
    if (request_.mask && request_.mask.rank() == 3 && request_.mask.shape()[2] == 1) {
      request_.mask = squeeze(request_.mask, {2});
    }
    if (request_.mask && request_.mask.rank() != 2) {
      not_supported("a mask of the shape ", request_.mask.shape(), " is not supported");
    }
  }

  Result run() && {
    sequence_ = move_axis(cast(request_.sequence, call_.dtype()), result_.time_axis, 1);
    if (request_.mask) request_.mask = move_axis(request_.mask, result_.time_axis, 1);
    if (call_.layer.type == "RNN") {
      call_.settings.ignore({"cell"});
      run_held(call_.held("cell"));
    } else {
      run_cell(read_cell(call_, sequence_, "cell/"));
    }
    require(request_.initial_states.empty(), "it is given too many initial states");
    if (result_.is_sequence) result_.output = move_axis(sequence_, 1, result_.time_axis);
    if (!call_.settings.flag("return_state", false)) result_.states.clear();
    return result_;
  }

 private:
  void run_held(Layer& cell) {
    Call call = call_.inner(cell, sequence_);
    call.check_training();
    if (cell.type == "StackedRNNCells" && cell.kind == Layer::Kind::built_in) {
      call.settings.ignore({"cells"});
      require(!cell.children.empty(), "it stacks no cells");
      for (const auto& [key, inner] : cell.children) run_held(*inner);
    } else {
      run_cell(read_cell(call, sequence_, ""));
    }
    call.settings.require_all_read();
  }

  Wire initial_state(const Cell& cell) {
    if (has_initial_states_) {
      require(!request_.initial_states.empty(), "it is given too few initial states");
      const Wire state = cast(request_.initial_states.front(), cell.projected.dtype());
      request_.initial_states.pop_front();
      return cell.layout ? cell.layout->to_channels_last(state) : state;
    }
    if (!is_stateful_) return {};
    const Shape& projected = cell.projected.shape();
    const Shape shape = join({projected[0]}, projected.part(2, projected.rank()))
                            .with(-1, cell.recurrent_kernel.shape()[-2]);
    if (!shape.is_fixed()) not_supported("its state needs a fixed shape; give one with --shape");
    const std::string name = text(request_.state_name, "/state_", states_made_++);
    Graph& graph = call_.graph();
    if (std::ranges::count(graph.states(), name, &State::name) > 0) {
      not_supported("a stateful layer that is called twice is not supported");
    }
    const Wire zeros = expand(cell.projected.scalar(0), {cell.projected.integers(shape.sizes())});
    return {graph, graph.add_state(name, zeros.fact().constant)};
  }

  // Masked steps at the start give zeros, but in the loop of early releases the initial state.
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
                           request_.mask, cell.reset_bias});
    const auto in_own_layout = [&](Wire x) {
      return cell.layout ? cell.layout->from_channels_last(x) : x;
    };
    for (std::size_t index = 1; index < outputs.size(); ++index) {
      if (is_stateful_ && !has_initial_states_) {
        call_.graph().update_state(initial[index - 1].value(), outputs[index].value());
      }
      result_.states.push_back(in_own_layout(outputs[index]));
    }
    Wire sequence = outputs[ops::Recurrent::sequence];
    if (request_.mask && initial[0] && starts_from_state()) {
      const ops::Accumulate count{ops::Accumulate::Kind::sum, 1, false, result_.went_backwards};
      const Wire has_begun = emit(count, {cast(request_.mask, DType::int32)}) > 0;
      sequence = select(with_trailing_axes(has_begun, sequence.rank()), sequence,
                        unsqueeze(initial[0], {1}));
    }
    sequence_ = in_own_layout(sequence);
    // Under a mask the last output need not be the last state.
    const bool may_differ = request_.mask && (zeroes_masked_steps_ || initial[0]);
    result_.output = may_differ ? pick(sequence_, 1, result_.went_backwards ? 0 : -1)
                                : in_own_layout(outputs[ops::Recurrent::final_h]);
  }

  Call& call_;
  Request request_;
  Result result_;
  Wire sequence_;
  bool zeroes_masked_steps_;
  bool has_initial_states_;
  bool is_stateful_;
  bool is_unrolled_;
  int states_made_ = 0;
};

Request request_of(Call& call) {
  Request request{.sequence = call.input(0), .state_name = call.layer.path};
  // Keras 2 appends the initial states to the inputs, and may list them as an argument too.
  const Flows given = call.tensors(call.settings["initial_state"], request.sequence.rank() - 1);
  const std::span<const Flow> appended = std::span(call.inputs).subspan(1);
  for (const Flow& state : appended.empty() ? std::span(given) : appended) {
    request.initial_states.push_back(state.value);
  }
  // Keras 3 fills in a `mask` argument only for a call that has one tensor argument.
  if (call.generation() < 3 || given.empty() || call.settings["mask"]) request.mask = call.mask();
  return request;
}

// From 3.16 a recurrent layer uses a mask, and hands none on.
Wire sequence_mask(Call& call, const Result& result) {
  if (!result.is_sequence) return {};
  return call.mask_if(call.output_mask(), [&] { return !call.dialect().is_since({3, 16}); });
}

// Keras returns a sequence in the order in which it was computed.
Wire ordered(const Result& result, bool is_reversed_again) {
  const bool reverses = result.is_sequence && result.went_backwards != is_reversed_again;
  return reverses ? reverse(result.output, result.time_axis) : result.output;
}

Flows recurrent(Call& call) {
  const Result result = Recurrence(call, request_of(call)).run();
  Flows outputs(ordered(result, false), sequence_mask(call, result));
  outputs.insert(outputs.end(), result.states.begin(), result.states.end());
  return outputs;
}

Result run_half(Call& call, Request request, bool is_backward) {
  const char* key = is_backward ? "backward_layer" : "forward_layer";
  auto& states = request.initial_states;
  const auto middle = states.begin() + std::ssize(states) / 2;
  is_backward ? states.erase(states.begin(), middle) : states.erase(middle, states.end());
  request.is_half = true;
  request.turns_round = is_backward && !call.settings["backward_layer"];
  request.state_name += text('/', key);
  Call half = call.inner(call.held(key), request.sequence);
  if (layer_function(half.layer, call.dialect()) != recurrent)
    not_supported("it wraps a ", half.layer.type);
  half.check_training();
  Result result = Recurrence(half, std::move(request)).run();
  half.settings.require_all_read();
  return result;
}

Flows bidirectional(Call& call) {
  call.settings.ignore({"layer"});
  const Request request = request_of(call);
  const Result forward = run_half(call, request, false);
  const Result backward = run_half(call, request, true);
  const Wire a = cast(ordered(forward, false), call.dtype());
  const Wire b = cast(ordered(backward, true), call.dtype());
  const Wire mask = sequence_mask(call, forward);

  const std::string mode = call.settings.string("merge_mode", "");
  Flows outputs(a, mask);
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

LayerTable recurrent_layers() {
  return {
      {"Bidirectional", bidirectional},
      {"ConvLSTM#D", recurrent},
      {"CuDNNGRU", recurrent},
      {"CuDNNLSTM", recurrent},
      {"GRU", recurrent},
      {"LSTM", recurrent},
      {"RNN", recurrent},
      {"SimpleRNN", recurrent},
  };
}

}  // namespace netlift::keras
