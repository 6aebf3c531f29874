#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "compose/wire.h"
#include "netlift/options.h"
#include "passes/match.h"
#include "tensor/extents.h"
#include "write/common/program.h"

namespace netlift::writing {

using passes::is_constant;
using passes::Match;
using passes::match;
using Wires = std::vector<Wire>;

class Call;
class Translator;

/// Runs `body` for as long as a condition holds. It may read any value from around it.
struct Loop {
  struct Round {
    Wire goes_on;
    Wires carried;
    Wires collected;
  };

  Wire starts;
  Wires carried;
  /// What holds of each carried value on every round.
  std::vector<Shape> shapes;
  /// For each value that the rounds collect, one of its dtype and shape.
  Wires collected_like;
  std::function<Round(const Wires& carried)> body;
};

/// A format that graphs are written in.
class Target {
 public:
  virtual ~Target() = default;

  /// As a message names it.
  virtual std::string name() const = 0;
  /// The dtype in which the target computes `op` on elements of `dtype`.
  virtual DType working_dtype(const Op& op, DType dtype) const = 0;
  /// The node's outputs, or nothing to have it spelled with other operators.
  virtual Wires translate(Call& call) const = 0;
  /// The carried values after the last round, then the collected ones, each stacked.
  virtual Wires loop(Call& call, const Loop& loop) const = 0;
  /// The outputs of one of two blocks, which are like the node's.
  virtual Wires branch(Call& call, Wire condition, Block then_block, Block else_block) const = 0;
  /// A step that gives its input under another name.
  virtual Step copy() const = 0;
  /// A step that turns float16 into float32.
  virtual Step widen() const = 0;
};

/// One node that is being translated.
///
/// Its translation may add the target's steps with `write`, and netlift's own operators with
/// wire.h, which are then translated in turn. Whatever ends up unused is dropped, so a translation
/// fuses with what came before it by writing that again.
class Call {
 public:
  Call(Translator& translator, const Node& node);

  const Op& op() const { return node_.op; }
  const Target& target() const;
  const Wires& inputs() const { return inputs_; }
  /// No value if the input is absent.
  Wire operator[](std::size_t index) const {
    return index < inputs_.size() ? inputs_[index] : Wire();
  }
  /// One of the node's outputs, for what is known about it.
  Wire result(std::size_t index = 0) const;
  std::vector<Fact> result_facts() const;

  /// Adds a step, unless an equal one is there. Only the dtypes and shapes of `results` count.
  Wires write(Step step, const Wires& inputs, const std::vector<Fact>& results);
  /// Collects in a block what `build` adds.
  Block block(const std::vector<Fact>& inputs, const std::function<Wires(const Wires&)>& build);
  /// A weight as the file is to hold it, which may be as float16 behind a cast.
  Wire weight(Wire values);
  void note(std::string line);

  /// The step that computes x, and its inputs. The type is empty if there is none.
  std::pair<Step, Wires> step_behind(Wire x) const;
  /// x, and then each value that its translation has made to stand for it.
  Wires stand_ins(Wire x) const;
  /// One of the model's own inputs: a value that no runtime can know before the run.
  Wire model_input() const;
  /// How many nodes read x.
  int uses(Wire x) const;

  /// Translates the nodes that were added since the last time. `kept` are read from outside.
  void flush(const Wires& kept);

 private:
  Translator& translator_;
  const Node& node_;
  Wires inputs_;
  std::size_t next_node_;
  std::size_t next_value_;
};

/// What becomes of each operator. A function returns a Wire or Wires, or none to decline.
class Table {
 public:
  template <Operator T, class Function>
  void add(Function function) {
    functions_[T::name] = [function](Call& call) -> Wires {
      auto outputs = function(call, *call.op().as<T>());
      if constexpr (std::is_same_v<decltype(outputs), Wire>) {
        return outputs ? Wires{outputs} : Wires{};
      } else {
        return outputs;
      }
    };
  }

  Wires operator()(Call& call) const {
    const auto found = functions_.find(call.op().name());
    return found == functions_.end() ? Wires{} : found->second(call);
  }

 private:
  std::map<std::string_view, std::function<Wires(Call&)>> functions_;
};

/// The dtype that a node computes on.
DType element_dtype(const Call& call);

/// The node's outputs, computed in a dtype that holds all values of its own and cast back. int64
/// may also stand in for uint64, whose bits it holds.
Wires computed_in(const Call& call, DType dtype);

/// True for an operator whose result on uint64 cannot be had from int64, as with a division.
bool needs_unsigned_kernel(const Op& op);

/// x, clipped if it is a float that is cast to an integer of 8 or 16 bits, or from float64 to 32.
/// netlift's casts saturate, and the targets' wrap around.
Wire saturated_for(DType dtype, Wire x);

/// A graph that has no states as a program for `target`. Fails, and lists them all, if the outputs
/// need nodes that it cannot express.
Program translate(Graph graph, const Target& target, Precision precision);

}  // namespace netlift::writing
