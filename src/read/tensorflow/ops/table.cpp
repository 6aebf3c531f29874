#include "read/tensorflow/ops/table.h"

#include <algorithm>

#include "read/tensorflow/reader.h"

namespace netlift::tensorflow {
namespace {

const Table& whole_table() {
  static const Table table = [] {
    Table all;
    for (const auto part :
         {arithmetic_ops,   bit_ops,       color_ops,     convolution_ops,    ctc_ops,
          diagonal_ops,     function_ops,  image_ops,     linear_algebra_ops, list_ops,
          gather_ops,       slicing_ops,   random_ops,    normalization_ops,  pooling_ops,
          quantization_ops, recurrent_ops, reduction_ops, scatter_ops,        segment_ops,
          shape_ops,        signal_ops,    values_ops,    special_ops,        warp_ops}) {
      all.merge(part());
    }
    return all;
  }();
  return table;
}

}  // namespace

const Translator* translator_for(const NodeContext& node) {
  static const Translator function(call_by_name);
  // TensorFlow lets no function take an op's name.
  const auto found = whole_table().find(node.def.op);
  if (found != whole_table().end()) return &found->second;
  return node.scope.translation.definitions.functions.contains(node.def.op) ? &function : nullptr;
}

std::vector<std::string> supported_ops() {
  std::vector<std::string> names;
  for (const auto& [name, translator] : whole_table()) names.emplace_back(name);
  std::ranges::sort(names);
  return names;
}

}  // namespace netlift::tensorflow
