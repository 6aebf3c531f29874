#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "base/fail.h"
#include "compose/wire.h"
#include "read/onnx/definitions.h"

namespace netlift::onnx {

/// A value of the file. An optional that holds nothing is no wire.
struct Operand : Wire {
  Operand() = default;
  Operand(Wire wire, Fact item_type = {}) : Wire(wire), item(std::move(item_type)) {}

  /// Another wire for the same value, as inside a subgraph.
  Operand as(Wire wire) const {
    Operand other = *this;
    static_cast<Wire&>(other) = wire;
    other.unrounded = {};
    return other;
  }

  /// For a sequence, the dtype of its items and what their shapes have in common.
  Fact item;
  /// It comes from something unsupported, and even its dtype is only a guess.
  bool is_guess = false;
  /// For a half float, the float32 that the last node computed and rounded to it. The next node
  /// that computes in float32 goes on from there, as in ONNX Runtime.
  Wire unrounded;
};

using Operands = std::vector<Operand>;
using Scope = std::map<std::string, Operand>;

/// What a node's reading throws when it needs a number that the graph has yet to compute.
/// The node then becomes an ops::Deferred, and is read again when more is known.
struct NotKnownYet : Error {
  NotKnownYet() : Error("an operand is not known before the run") {}
};

/// A size, or the elements of a constant. They throw NotKnownYet.
std::int64_t known(const Dim& size);
std::vector<std::int64_t> known_sizes(const Shape& shape);
Axes known_integers(Wire x);
std::vector<double> known_numbers(Wire x);
std::int64_t known_integer(Wire x);
double known_number(Wire x);

/// What is known of a value that has one of these two shapes.
Shape common_shape(const Shape& a, const Shape& b);

/// One node as its reading sees it. It records the inputs and attributes that were read.
class Call {
 public:
  /// Adds a subgraph's nodes to `graph`, given its inputs and the outer values that it reads.
  using SubgraphReader =
      std::function<Operands(const GraphDef&, Graph& graph, const Operands&, const Scope&)>;

  /// What a node says, apart from its inputs. `wanted` tells which outputs have names.
  struct Settings {
    std::int64_t opset;
    Attributes attributes;
    std::vector<bool> wanted;
  };

  Call(Graph& graph, const Settings& settings, Operands inputs);

  std::int64_t opset() const { return settings_.opset; }
  Graph& graph() const { return graph_; }
  Wire constant(const Constant& values) const { return {graph_, graph_.add_constant(values)}; }
  /// An int64 scalar.
  Wire index(std::int64_t value) const { return constant(Tensor::of<std::int64_t>({}, {value})); }

  int input_count() const { return static_cast<int>(inputs_.size()); }
  /// Fails if the input is absent.
  Operand operator[](int index);
  /// No wire if the input is absent.
  Operand optional(int index);
  /// The inputs from `first` on.
  std::vector<Wire> inputs(int first = 0);
  /// What was an attribute before the opset `since`, and is an input from then on.
  Wire integers_operand(std::string_view attribute, int input, std::int64_t since);

  int output_count() const { return static_cast<int>(settings_.wanted.size()); }
  bool wants(int output) const { return output < output_count() && settings_.wanted[output]; }
  /// Says what the outputs will be if the node is deferred. By default they have the first input's
  /// dtype and any rank. The `items` are those of an output that is a sequence.
  void promise(std::vector<Fact> outputs, Fact items = {});

  // Attributes. One without a default is required.
  bool has(std::string_view name) const { return settings_.attributes.contains(name); }
  std::int64_t integer(std::string_view name, std::optional<std::int64_t> otherwise = {});
  bool flag(std::string_view name, bool otherwise = false) { return integer(name, otherwise) != 0; }
  float number(std::string_view name, std::optional<float> otherwise = {});
  std::string word(std::string_view name, std::optional<std::string> otherwise = {});
  DType dtype(std::string_view name, std::optional<DType> otherwise = {});
  Constant tensor(std::string_view name);
  const GraphDef& subgraph(std::string_view name);
  /// Lists are empty if absent.
  Axes integers(std::string_view name);
  std::vector<float> numbers(std::string_view name);
  std::vector<std::string> words(std::string_view name);
  /// What the attribute's word means. The first meaning is the default.
  template <class T>
  T choice(std::string_view name, std::initializer_list<std::pair<std::string_view, T>> meanings) {
    const std::string given = word(name, text(meanings.begin()->first));
    for (const auto& [known_word, meaning] : meanings) {
      if (known_word == given) return meaning;
    }
    fail("the ", name, " \"", given, "\" is not supported");
  }
  /// For an attribute that cannot change the result.
  void ignore(std::string_view name) { read_attributes_.emplace(name); }

  /// Why the node cannot be trusted: an attribute or input that was not read. Empty if none.
  std::string unread() const;

  std::vector<Fact> promised;
  Fact promised_items;
  /// For nodes with subgraphs: the outer values that those read, and the way to read one.
  Scope captured;
  SubgraphReader read_subgraph;

 private:
  template <class T>
  T get(std::string_view name, std::string_view kind, std::optional<T> otherwise);

  Graph& graph_;
  const Settings& settings_;
  Operands inputs_;
  std::vector<bool> read_inputs_;
  std::set<std::string, std::less<>> read_attributes_;
};

}  // namespace netlift::onnx
