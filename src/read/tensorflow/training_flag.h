#pragma once

#include <string_view>

namespace netlift::tensorflow {

/// True if a node's name clearly marks it as the switch between training and inference:
/// `is_training` or `phase_train`, but not `pretrained`, `not_training` or `train_encoder`.
bool names_training_flag(std::string_view path);

}  // namespace netlift::tensorflow
