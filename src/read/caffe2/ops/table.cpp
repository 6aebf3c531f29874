#include "read/caffe2/ops/table.h"

namespace netlift::caffe2 {

const oplist::Table<Entry>& table() {
  static const oplist::Table<Entry> all{convolution_ops(),   elementwise_ops(), fill_ops(),
                                        normalization_ops(), product_ops(),     shape_ops()};
  return all;
}

std::vector<Wire> call(const Operation& op, Workspace& workspace) {
  const Entry* entry = table().find(op.type);
  require(entry != nullptr,
          "this op is not supported; stop before it with --output, or spell it out with --replace");
  Call call(op, workspace);
  call.give(0, entry->build(call));
  return std::move(call).finish();
}

}  // namespace netlift::caffe2
