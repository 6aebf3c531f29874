#pragma once

#include <string_view>

#include "read/keras/call.h"

namespace netlift::keras {

/// x after the activation that the layer's "activation" setting names or holds.
Wire activated(Call& call, Wire x);

/// The activation under `key`, for a recurrent cell. Throws NotSupported if it is not one operator.
Activation cell_activation(Call& call, std::string_view key, std::string_view fallback);

/// x after the activation of this name, whose arguments are read from `arguments`.
/// No value if Keras has no such activation.
Wire named_activation(std::string_view name, Wire x, Settings& arguments, const Dialect& dialect);

/// What the Softmax layer computes under a mask of any dtype, which may be absent. `is_robust` is
/// the `robust_masking` of Keras 2.
Wire masked_softmax(const Dialect& dialect, Wire x, const Axes& axes, Wire mask, bool is_robust);

/// The scores with a large number taken off where the mask, which may be absent, is not set.
Wire penalised(Wire scores, Wire mask);

/// The scores with that large negative number where the mask is not set.
Wire blanked(Wire scores, Wire mask);

}  // namespace netlift::keras
