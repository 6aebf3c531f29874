#include "read/caffe2/ops/table.h"

namespace netlift::caffe2 {

const OperatorTable<OpEntry>& table() {
  static const OperatorTable<OpEntry> all{convolution_ops(),   elementwise_ops(), fill_ops(),
                                          normalization_ops(), product_ops(),     shape_ops()};
  return all;
}

std::vector<Wire> translate_op(const Operation& op, Workspace& workspace) {
  const OpEntry* entry = table().find(op.type);
  if (entry == nullptr) refuse_unknown_op();
  OpReader reader(op, workspace);
  reader.set_output(0, entry->build(reader));
  return std::move(reader).finish();
}

}  // namespace netlift::caffe2
