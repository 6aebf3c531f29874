#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "netlift/options.h"

namespace netlift {

/// A weight under the file's name for it, in the file's dtype and layout.
struct SourceWeight {
  std::string name;
  Constant values;
};

/// One of the file's own layers. A layer that is called several times is listed once.
struct SourceLayer {
  /// Its name and type. The graph nodes that were made from the layer share this pointer.
  std::shared_ptr<const Origin> origin;
  /// Its settings as the file has them, as one JSON object.
  std::string settings = "{}";
  /// The names of the tensors that it reads.
  std::vector<std::string> inputs;
  std::vector<Port> outputs;
  std::vector<SourceWeight> weights;
};

struct Network;

/// Inputs of a file that have default values. The graph holds those values as constants, so that
/// they fold, and a run that gives other values needs another graph.
struct OptionalInputs {
  std::set<std::string> names;
  /// Reads the network again with the `given` names as real inputs. The two share their weights.
  std::function<Network(const std::set<std::string>& given)> read_with;
};

/// A reader's result: the graph, and a description of the file in its own terms. The graph is not
/// yet simplified, and still has the nodes that no output needs.
struct Network {
  /// One lower-case word, which scripts compare: "keras".
  std::string format;
  /// The framework and version that wrote the file, as far as it says.
  std::string saved_with;
  Graph graph;
  std::vector<SourceLayer> layers;
  /// Inputs of the file that the chosen outputs do not need, and so are not inputs of the graph.
  std::vector<std::string> unneeded_inputs;
  /// Inputs of unknown rank that took their shape from LoadOptions::data_shapes.
  std::vector<std::string> inputs_shaped_by_data;
  OptionalInputs optional_inputs;
  /// What the reader had to assume, for the user to see.
  std::vector<std::string> notes;
  /// Text that the file's author stored with the model, by key.
  std::map<std::string, std::string> metadata;
  /// The limits that the file was read under. They also apply to all later work on the model.
  Limits limits;
};

/// Formats without states get each state as an extra input and output. In a file that netlift
/// wrote, this prefix marks such a pair, so that the reader can turn it back into a state.
inline constexpr std::string_view state_mark = "netlift.state:";

/// The name of the stored tensor that holds such a state's initial value, if that is not zero.
inline std::string initial_state_name(const std::string& input) { return input + "_initial"; }

/// True if the user will give a value for the tensor of this name, which must then be an input
/// even if the file computes it or has a default for it.
inline bool is_fed_by_user(const LoadOptions& options, const std::string& name) {
  return options.shapes.contains(name) || options.data_shapes.contains(name);
}

/// Builds a Network for a reader. It keeps the names of tensors, and applies the outputs, shapes
/// and cuts in the LoadOptions. A cut is an inner tensor that the user turns into an input by
/// giving its shape. Cuts are made while reading, so that the layers after one see the given shape.
class NetworkBuilder {
 public:
  explicit NetworkBuilder(const LoadOptions& options) : options_(options) {}

  Network& network() { return network_; }
  Graph& graph() { return network_.graph; }

  /// Adds and names one of the file's inputs, with the shape asked for if there is one.
  Value add_input(const std::string& name, DType dtype, const Shape& declared);

  /// Adds an input that takes the value of the output `next` from the previous run. The pair
  /// becomes a state, which starts at `initial` or else at zero. If the user gave a shape for
  /// `name`, they stay an ordinary input and output instead.
  Value add_state_input(const std::string& name, DType dtype, const Shape& declared,
                        const std::string& next, const Constant& initial);

  /// Names an inner tensor. Later nodes must read the returned value, which is a new input if the
  /// user cut the graph here.
  Value name_tensor(const std::string& name, Value value);

  /// A weight that the file lacks: only a shape, or random values if those were asked for.
  /// Random values lie in [low, high); the reader picks a range that keeps activations finite.
  Constant missing_weight(DType dtype, std::vector<std::int64_t> shape, double low, double high);

  /// Sets the graph's outputs to those asked for, or else to the file's own.
  /// Fails if a name that was asked for does not exist.
  Network finish(const std::vector<Port>& own_outputs) &&;

 private:
  Shape requested_shape(const std::string& key, const std::string& name, const Shape& declared);
  Shape shape_of_input(const std::string& name, const Shape& declared);
  Shape shape_at_cut(const std::string& name, const Shape& declared);
  Value find(const std::string& name) const;

  const LoadOptions& options_;
  Network network_;
  std::map<std::string, Value> tensors_;
  std::set<std::string> shapes_applied_;
  std::vector<std::string> own_inputs_;
  // Each state, by the name of the output that gives its next value.
  std::map<std::string, Value> states_;
  bool is_cut_ = false;
  std::uint64_t random_weights_made_ = 0;
};

}  // namespace netlift
