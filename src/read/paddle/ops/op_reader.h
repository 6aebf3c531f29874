#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "compose/channels.h"
#include "read/common/op_attributes.h"
#include "read/paddle/scope.h"

namespace netlift::paddle {

using Integers = std::vector<std::int64_t>;

/// Gives the function that translates an op its operands and attributes, and collects its results.
///
/// Operands and results sit in slots, which go by their names in a protobuf program. A JSON program
/// has only positions, which the table of ops maps to those names. As for attributes, `names` lists
/// a slot's spellings with spaces between them; letter case does not matter.
class OpReader : public OpAttributes {
 public:
  using Results = std::vector<std::pair<std::string, Wire>>;

  /// `operands` and `results` name the slots that have only a position.
  OpReader(const Operation& op, const Scope& scope, std::string_view operands,
           std::string_view results);

  const Operation& operation() const { return op_; }
  const std::string& type() const { return op_.type; }
  /// A few names mean one op in a protobuf program and another in a JSON one.
  bool is_from_json() const { return !op_.outputs.empty() && op_.outputs[0].name.empty(); }
  const Scope& scope() const { return scope_; }

  /// The one tensor in a slot. If its rank is not known, it is reshaped to the declared rank.
  Wire input(std::string_view names = "X");
  /// The same, but no value if the slot is empty.
  Wire optional_input(std::string_view names);
  /// The one tensor in a slot as it is, for an op that does not need to know its rank.
  Wire any_rank_input(std::string_view names = "X");
  std::vector<Wire> inputs(std::string_view names = "X");
  /// X and Y, lined up for broadcasting. `axis` says where the one with fewer axes starts in the
  /// other.
  std::pair<Wire, Wire> aligned_pair();
  /// The variables in a slot. This counts as reading the slot, so it also serves to ignore one.
  std::vector<std::string> variables(std::string_view names);

  // The next five read a setting that may be either an attribute or an operand, depending on the
  // program. If both are present, the operand is used.

  /// An int64 list; no value if it is absent.
  Wire sizes(std::string_view names);
  /// The same, which must be present.
  Wire required_sizes(std::string_view names);
  /// Integers that must be the same on every run.
  Integers known_integers(std::string_view names, Integers fallback = {});
  std::int64_t known_integer(std::string_view names, std::int64_t fallback);
  /// A scalar of this dtype.
  Wire scalar(std::string_view names, DType dtype, double fallback);

  /// The constant values of an assigning op, whose attribute has a different name for each dtype.
  Tensor listed_values();
  /// An attribute that names a dtype, unless it is absent or left open.
  std::optional<DType> dtype(std::string_view names);
  /// The layout that `data_format` or `data_layout` gives to images of `rank` axes.
  ChannelLayout layout(int rank);

  bool keeps_axes() { return flag("keep_dim keepdim keepdims"); }
  /// Fails if the op was saved in training mode, in which it draws random numbers.
  void require_inference();

  /// What the program says about the one variable in a result slot.
  Declaration declared_result(std::string_view names) const;
  /// What that variable holds before the op writes to it.
  Wire earlier_result(std::string_view names) const;
  /// Marks these results as unsupported, which blocks a run only if something reads them.
  void refuse_outputs(std::string_view slots, std::string_view reason);
  /// How many variables a result slot has.
  std::int64_t result_count(std::string_view names) const;
  /// Fills a result slot, if the op has it.
  void set_output(std::string_view names, const std::vector<Wire>& values);
  /// Writes to a variable, whether or not a slot names it.
  void write(const std::string& variable, Wire value) { results_.emplace_back(variable, value); }

  /// Returns each variable that was written, with its value. Fails if an operand or an attribute
  /// that matters was not read.
  Results finish() &&;

 private:
  std::string only_result(std::string_view names) const;
  Wire value_of(const std::string& variable) const;

  const Operation& op_;
  const Scope& scope_;
  std::vector<Slot> inputs_;
  std::vector<Slot> outputs_;
  std::set<std::string, std::less<>> slots_read_;
  Results results_;
};

}  // namespace netlift::paddle
