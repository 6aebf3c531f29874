#include "read/keras/config/signatures.h"

#include <algorithm>

namespace netlift::keras {

std::vector<std::string_view> call_parameters(const Layer& layer) {
  const auto is = [&](std::initializer_list<std::string_view> types) {
    return std::ranges::count(types, layer.type) > 0;
  };
  if (layer.kind == Layer::Kind::custom) return {"inputs"};
  if (layer.kind == Layer::Kind::model ||
      is({"BatchNormalization", "TimeDistributed", "Pipeline"})) {
    return {"inputs", "training", "mask"};
  }
  if (is({"RNN", "SimpleRNN", "GRU", "LSTM", "Bidirectional"}) ||
      layer.type.starts_with("ConvLSTM")) {
    return {"sequences", "initial_state", "mask", "training"};
  }
  if (is({"MultiHeadAttention", "GroupQueryAttention", "GroupedQueryAttention"})) {
    return {"query",
            "value",
            "key",
            "query_mask",
            "value_mask",
            "key_mask",
            "attention_mask",
            "return_attention_scores",
            "training",
            "use_causal_mask"};
  }
  if (is({"Attention", "AdditiveAttention"})) {
    return {"inputs", "mask", "training", "return_attention_scores", "use_causal_mask"};
  }
  if (is({"Softmax", "GlobalAveragePooling1D"})) return {"inputs", "mask"};
  if (is({"ReversibleEmbedding"})) return {"inputs", "reverse"};
  return {"inputs", "training"};
}

bool is_inputs_parameter(std::string_view parameter) {
  return parameter == "inputs" || parameter == "sequences" || parameter == "query";
}

}  // namespace netlift::keras
