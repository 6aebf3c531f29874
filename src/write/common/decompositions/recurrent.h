#pragma once

#include "ops/recurrent.h"
#include "write/common/node_writer.h"

namespace netlift::writing {

/// One direction of a recurrent layer as formats have it: with its input's product inside.
struct RecurrentLayer {
  /// Takes a Recurrent without spatial axes apart.
  RecurrentLayer(const ops::Recurrent& attributes, const Wires& inputs);

  /// The last axis of a kernel or a bias, with its gates in this order, as the first axis.
  Wire by_gate(Wire weights, const Axes& order) const;

  ops::Recurrent op;
  std::int64_t units;
  /// [batch, time, features]
  Wire x;
  Wire kernel;
  Wire bias;
  Wire weights;
  /// The bias of the product with `weights`. Only a GRU's candidate has one that is not zero.
  Wire state_bias;
  /// Each of the rest may be absent. States that are zeros are.
  Wire initial_h;
  Wire initial_c;
  Wire mask;
  Wire peepholes;
};

/// Runs a layer on steps [time, batch, features], of which each row has `lengths`, as int32, or all
/// if that is absent. Gives the sequence as [time, batch, units], then the last states.
using NativeRecurrence = std::function<Wires(Wire steps, Wire lengths)>;

/// A Recurrent's outputs from an operator that knows lengths but no masks. A mask may have gaps, so
/// each row's steps are packed to its front and spread out again afterwards.
Wires with_lengths(const RecurrentLayer& layer, const NativeRecurrence& run);

}  // namespace netlift::writing
