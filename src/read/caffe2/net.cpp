#include "read/caffe2/net.h"

#include <set>

#include "base/fail.h"
#include "netlift/caffe2.schema.h"
#include "read/protobuf/parse.h"

namespace netlift::caffe2 {
namespace {

// Copies a field into a tensor and frees the field, so that the weights are not all held twice.
template <class T>
Tensor take(google::protobuf::RepeatedField<T>& field) {
  google::protobuf::RepeatedField<T> values;
  values.Swap(&field);
  return Tensor::copy_of<T>({values.size()}, {values.data(), values.data() + values.size()});
}

OpAttribute attribute_value(schema::Argument& argument) {
  if (argument.has_f()) return Tensor::of<float>({}, {argument.f()});
  if (argument.has_i()) return Tensor::of<std::int64_t>({}, {argument.i()});
  if (argument.has_s()) return argument.s();
  if (argument.strings_size() == 1) return argument.strings(0);
  if (argument.has_t() || argument.tensors_size() + argument.qtensors_size() > 0) return {};
  if (argument.has_n() || argument.nets_size() + argument.strings_size() > 0) return {};
  return argument.ints().empty() ? take(*argument.mutable_floats())
                                 : take(*argument.mutable_ints());
}

// Lists what an op and its nested nets read and write. The protobuf parser bounds the recursion.
void add_blobs(const schema::Op& source, Operation& op, std::set<std::string>& written) {
  for (const std::string& blob : source.input()) {
    if (!written.contains(blob)) op.inputs.push_back(blob);
  }
  for (const std::string& blob : source.output()) {
    if (written.insert(blob).second) op.outputs.push_back(blob);
  }
  for (const schema::Argument& argument : source.arg()) {
    for (const schema::Op& inner : argument.n().op()) add_blobs(inner, op, written);
    for (const schema::Net& net : argument.nets()) {
      for (const schema::Op& inner : net.op()) add_blobs(inner, op, written);
    }
  }
}

// Caffe2 lets an argument repeat only with the same value.
void require_no_conflict(const schema::Op& op) {
  std::map<std::string_view, const schema::Argument*> firsts;
  for (const schema::Argument& argument : op.arg()) {
    const auto [first, is_new] = firsts.emplace(argument.name(), &argument);
    require(is_new || first->second->SerializeAsString() == argument.SerializeAsString(), "an op (",
            op.type(), ") has two different arguments named \"", argument.name(), "\"");
  }
}

}  // namespace

Net read_net(const files::Path& path) {
  schema::Net source;
  protobuf::parse_file(path, "net", protobuf::caffe2_schema, source);
  Net net{{},
          {source.external_input().begin(), source.external_input().end()},
          {source.external_output().begin(), source.external_output().end()}};
  for (schema::Op& one : *source.mutable_op()) {
    Operation& op = net.ops.emplace_back(Operation{one.type(), one.name()});
    std::set<std::string> written;
    add_blobs(one, op, written);
    op.engines = one.engine();
    require_no_conflict(one);
    for (schema::Argument& argument : *one.mutable_arg()) {
      op.attributes[argument.name()] = attribute_value(argument);
    }
  }
  return net;
}

DType dtype_numbered(std::int64_t code) {
  switch (code) {
    case 1: return DType::float32;
    case 2: return DType::int32;
    case 5: return DType::boolean;
    case 6: return DType::uint8;
    case 7: return DType::int8;
    case 8: return DType::uint16;
    case 9: return DType::int16;
    case 10: return DType::int64;
    case 12: return DType::float16;
    case 13: return DType::float64;
    default: fail(ErrorKind::unsupported, "the element type ", code, " is not supported");
  }
}

}  // namespace netlift::caffe2
