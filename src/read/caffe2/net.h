#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files/path.h"
#include "graph/fact.h"
#include "read/common/op_attributes.h"

namespace netlift::caffe2 {

struct Operation {
  std::string type;
  /// Often empty.
  std::string name;
  /// These include the blobs that the op's nested nets, such as an If's branches, read and write.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  OpAttributeMap attributes;
  /// The implementations that the op asks for, with commas between them.
  std::string engines;
};

/// Ops that run in order on named blobs.
struct Net {
  std::vector<Operation> ops;
  /// Data and weights alike.
  std::vector<std::string> external_inputs;
  std::vector<std::string> external_outputs;
};

/// Reads a net in the binary or the text encoding.
Net read_net(const files::Path& path);

/// Reads the model zoo's value_info.json: the dtype and shape of each input.
std::map<std::string, Fact> read_value_info(const files::Path& path);

/// The element type that has this number. Fails if netlift does not support it.
DType dtype_numbered(std::int64_t code);

}  // namespace netlift::caffe2
