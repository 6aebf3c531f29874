#pragma once

#include "ops/recurrent.h"
#include "write/common/node_writer.h"

namespace netlift::write {

/// One direction of a recurrent layer as ONNX and Paddle define it. Their operators include the
/// product of the input with its kernel, which in netlift is a MatMul before the Recurrent.
struct RecurrentLayer {
  /// Recovers the layer from a Recurrent without spatial axes and the nodes before it.
  RecurrentLayer(const ops::Recurrent& attributes, const Wires& inputs);

  /// A kernel or a bias with its gates put in this order, and the axis of the gates moved to the
  /// front.
  Wire by_gate(Wire weights, const Axes& order) const;

  ops::Recurrent op;
  std::int64_t units;
  /// [batch, time, features]
  Wire x;
  Wire kernel;
  Wire bias;
  Wire weights;
  /// The bias of the product with `weights`. It is zero except for a GRU's candidate gate.
  Wire state_bias;
  /// Each of the rest may be absent. An initial state of zeros is.
  Wire initial_h;
  Wire initial_c;
  Wire mask;
  Wire peepholes;
};

/// Writes a target's own recurrent operator. `steps` is [time, batch, features], and `lengths` has
/// each row's number of steps as int32, or is absent if all rows are full. Returns the sequence as
/// [time, batch, units], then the last states.
using NativeRecurrence = std::function<Wires(Wire steps, Wire lengths)>;

/// A Recurrent's outputs from an operator that takes lengths but no mask. A mask may have gaps, so
/// each row's unmasked steps are moved to its front, and their outputs moved back afterwards.
Wires with_lengths(const RecurrentLayer& layer, const NativeRecurrence& run);

}  // namespace netlift::write
