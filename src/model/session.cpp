#include "netlift/session.h"

#include <algorithm>
#include <map>
#include <set>

#include "backends/cpu/backend.h"
#include "base/option.h"
#include "eval/evaluate.h"
#include "eval/states.h"
#include "graph/rewrite.h"
#include "model/feed.h"
#include "model/loaded_model.h"
#include "model/overlap.h"
#include "ops/random.h"
#include "ops/unsupported.h"
#include "runtime/engine.h"

namespace netlift {
namespace {

constexpr int most_threads = 1024;

void require_runnable(const Model& model) {
  std::vector<std::string> causes = model.unsupported();
  if (!model.has_weights()) {
    causes.emplace_back("the model has no weights; name their file with " + option("weights"));
  }
  if (causes.empty()) return;
  const ErrorKind kind = model.has_weights()
                             ? ops::blocking_kind(ModelAccess::loaded(model).network.graph)
                             : ErrorKind::unsupported;
  if (causes.size() == 1) fail(kind, causes[0]);
  std::string message = text(causes.size(), " things stop this model from running:");
  for (const std::string& cause : causes) message += text("\n  ", cause);
  fail(kind, message);
}

// Kernels write an output while inputs are still to be read, so an overlap would change the answer.
void check_buffers(const Model& model, std::span<const Tensor> inputs,
                   std::span<const Tensor> buffers, OverlapFinder& overlaps) {
  require(buffers.size() == model.outputs().size(), "the model has ", model.outputs().size(),
          " outputs but buffers were given for ", buffers.size());
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    const TensorInfo& output = model.outputs()[index];
    const Tensor& buffer = buffers[index];
    require(bool(buffer), "no buffer was given for output \"", output.name, "\"");
    require(buffer.dtype() == output.dtype, "output \"", output.name, "\" is ", output.dtype,
            " but its buffer is ", buffer.dtype());
  }
  if (const std::optional<std::size_t> index = overlaps.find(inputs, buffers)) {
    fail("the buffer for output \"", model.outputs()[*index].name,
         "\" overlaps an input or another output");
  }
}

// The fast path runs a rewritten graph, in which axes may have moved. If the inputs' shapes are at
// fault, this fails with the shapes and axes that the model's own file has.
void check_shapes_as_in_file(const Graph& graph, std::span<const Tensor> inputs) {
  std::vector<Shape> shapes;
  for (const Tensor& input : inputs) shapes.emplace_back(input.shape());
  rewrite(graph, nullptr, shapes);
}

std::vector<LayerTime> by_layer(const std::vector<runtime::StepTime>& steps) {
  std::vector<LayerTime> layers;
  std::map<const Origin*, std::size_t> places;
  for (const auto& [origin, kernel, milliseconds, part] : steps) {
    const auto [place, is_new] = places.emplace(origin.get(), layers.size());
    if (is_new) layers.push_back(origin ? LayerTime{origin->name, origin->type} : LayerTime{});
    LayerTime& layer = layers[place->second];
    if (origin && origin->owner) layer.owner = origin->owner->name;
    if (std::ranges::count(layer.kernels, kernel) == 0) layer.kernels.push_back(kernel);
    layer.milliseconds += milliseconds;
  }
  return layers;
}

}  // namespace

struct Session::Parts {
  using Outputs = std::shared_ptr<std::vector<NamedTensor>>;

  Parts(const Model& source, const SessionOptions& options)
      : model(source),
        session_options(options),
        loaded(ModelAccess::loaded(model)),
        feed(loaded.network) {
    require_runnable(model);
    require(options.threads >= 0 && options.threads <= most_threads, "a session takes 0 to ",
            most_threads, " threads, not ", options.threads);
    if (!options.reference) {
      const auto program = loaded.program();
      engine.emplace(program, std::make_unique<cpu::Backend>(*program, options.threads));
    }
  }

  // Calls `action` with the checked inputs, and holds none of them afterwards.
  template <class Given, class Action>
  auto with_inputs(std::span<const Given> given, const Action& action) {
    const auto clear = [](Feed* filled) { filled->clear(); };
    const std::unique_ptr<Feed, decltype(clear)> guard(&feed, clear);
    const ops::RandomGenerator::Run random_run(*random);
    return loaded.within_limits([&] {
      const std::span<const Tensor> inputs = feed.fill(given);
      try {
        return action(inputs);
      } catch (const Error& error) {
        if (engine && error.kind() == ErrorKind::bad_input)
          check_shapes_as_in_file(loaded.network.graph, inputs);
        throw;
      }
    });
  }

  // The last run's list, emptied so that the engine can use its tensors again, or else a new one.
  Outputs free_list() {
    if (last_outputs.use_count() != 1) {
      last_outputs = std::make_shared<std::vector<NamedTensor>>();
      for (const TensorInfo& output : loaded.outputs) last_outputs->push_back({output.name});
    }
    Outputs list = last_outputs;
    for (NamedTensor& output : *list) output.tensor = {};
    return list;
  }

  // Returns nothing if the reference interpreter must give the answer. The fast path declines a few
  // rare inputs as `unsupported`. The two keep their states apart, so a stateful model cannot
  // switch.
  std::optional<std::span<const Tensor>> run_engine(std::span<const Tensor> inputs,
                                                    std::span<const Tensor> buffers) {
    if (!engine) return std::nullopt;
    try {
      return engine->run(inputs, buffers);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unsupported || loaded.is_stateful) throw;
      return std::nullopt;
    }
  }

  Outputs compute(std::span<const Tensor> inputs) {
    Outputs list = free_list();
    auto place = list->begin();
    if (const auto outputs = run_engine(inputs, {})) {
      for (const Tensor& output : *outputs) (place++)->tensor = output;
    } else {
      // The interpreter's outputs can be the model's own weights, which the caller must not reach.
      for (const Tensor& output : evaluate(loaded.network.graph, inputs, reference_states)) {
        (place++)->tensor = output.clone();
      }
    }
    return list;
  }

  void compute_into(std::span<const Tensor> inputs, std::span<const Tensor> buffers) {
    check_buffers(model, inputs, buffers, overlaps);
    if (run_engine(inputs, buffers)) return;
    States states = reference_states;
    const std::vector<Tensor> outputs = evaluate(loaded.network.graph, inputs, states);
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      runtime::copy_to_destination(loaded.outputs[index].name, outputs[index], buffers[index]);
    }
    reference_states = std::move(states);
  }

  template <class Given>
  Outputs run(std::span<const Given> given) {
    return with_inputs(given, [&](std::span<const Tensor> inputs) { return compute(inputs); });
  }

  // These parts, or those of a model that takes the optional inputs among `given`.
  Parts& taking(std::span<const NamedTensor> given) {
    const std::set<std::string>& optional = loaded.optional_inputs.names;
    const auto is_optional = [&](const NamedTensor& input) {
      return optional.contains(input.name);
    };
    const auto was_given = [&](const NamedTensor& input) {
      return last_given.contains(input.name);
    };
    const auto count = std::ranges::count_if(given, is_optional);
    if (count == 0) return *this;
    if (count != std::ssize(last_given) || count != std::ranges::count_if(given, was_given)) {
      std::set<std::string> names;
      for (const NamedTensor& input : given) {
        if (is_optional(input)) names.insert(input.name);
      }
      with_last_given = Session(loaded.with_inputs(names), session_options).parts_;
      with_last_given->random = random;
      last_given = std::move(names);
    }
    return *with_last_given;
  }

  Model model;
  SessionOptions session_options;
  const LoadedModel& loaded;
  Feed feed;
  OverlapFinder overlaps{loaded.inputs.size() + loaded.outputs.size()};
  std::optional<runtime::Engine> engine;
  States reference_states{loaded.network.graph};
  // Shared with `with_last_given`, so that the session has one sequence of random numbers.
  std::shared_ptr<ops::RandomGenerator> random = std::make_shared<ops::RandomGenerator>();
  Outputs last_outputs;
  std::set<std::string> last_given;
  std::unique_ptr<Parts> with_last_given;
};

Session::Session(const Model& model, const SessionOptions& options)
    : parts_(ModelAccess::loaded(model).within_limits(
          [&] { return std::make_unique<Parts>(model, options); })) {}

Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

Results Session::run(const Tensor& input) { return run(std::span(&input, 1)); }
Results Session::run(std::span<const Tensor> inputs) { return Results(parts_->run(inputs)); }
Results Session::run(std::initializer_list<Tensor> inputs) { return run(std::span(inputs)); }
Results Session::run(std::span<const NamedTensor> inputs) {
  return Results(parts_->taking(inputs).run(inputs));
}
Results Session::run(std::initializer_list<NamedTensor> inputs) { return run(std::span(inputs)); }

void Session::run_into(std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
  parts_->with_inputs(
      inputs, [&](std::span<const Tensor> checked) { parts_->compute_into(checked, outputs); });
}

void Session::run_into(std::initializer_list<Tensor> inputs,
                       std::initializer_list<Tensor> outputs) {
  run_into(std::span(inputs), std::span(outputs));
}

void Session::reseed(std::uint64_t seed) { *parts_->random = ops::RandomGenerator(seed); }

void Session::reset() {
  parts_->random->reset();
  if (parts_->engine) {
    parts_->engine->reset_states();
  } else {
    parts_->reference_states.reset();
  }
}

std::vector<LayerTime> Session::profile(std::span<const NamedTensor> inputs) {
  Parts& parts = parts_->taking(inputs);
  return parts.with_inputs(inputs, [&](std::span<const Tensor> checked) {
    if (!parts.engine) fail("a reference session cannot time its layers");
    parts.free_list();
    return by_layer(parts.engine->profile(checked));
  });
}

const Model& Session::model() const { return parts_->model; }

int Session::threads() const { return parts_->engine ? parts_->engine->backend().threads() : 1; }

std::int64_t Session::working_bytes() const {
  return parts_->engine ? parts_->engine->backend().working_bytes() : 0;
}

}  // namespace netlift
