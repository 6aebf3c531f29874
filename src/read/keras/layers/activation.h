#pragma once

#include <string_view>

#include "read/keras/translation/layer_call.h"

namespace netlift::keras {

/// Applies the layer's "activation" setting, which names a function or holds a layer.
Wire apply_activation(LayerCall& call, Wire x);

/// The activation in the setting `key`, for a recurrent cell. Fails as unsupported unless it is a
/// single operator, which is all that ops::Recurrent can hold.
Activation cell_activation(LayerCall& call, std::string_view key, std::string_view fallback);

/// Applies the activation of this name, and reads its parameters from `arguments`. Returns an
/// absent Wire if Keras has no such activation.
Wire named_activation(std::string_view name, Wire x, LayerSettings& arguments,
                      const Dialect& dialect);

/// What the Softmax layer computes under a mask of any dtype, which may be absent. `is_robust` is
/// the `robust_masking` of Keras 2.
Wire masked_softmax(const Dialect& dialect, Wire x, const Axes& axes, Wire mask, bool is_robust);

/// Adds -1e9 to the scores where the mask is zero. The mask may be absent.
Wire add_mask_penalty(Wire scores, Wire mask);

/// Replaces the scores with -1e9 where the mask is false. The mask may be absent.
Wire fill_masked_scores(Wire scores, Wire mask);

}  // namespace netlift::keras
