#include <algorithm>
#include <cctype>
#include <set>

#include "base/error_context.h"
#include "netlift/onnx.schema.h"
#include "read/onnx/definitions.h"
#include "read/onnx/element_types.h"
#include "read/onnx/external_data.h"
#include "read/protobuf/parse.h"
#include "read/protobuf/peek.h"
#include "tensor/elements.h"

namespace netlift::onnx {
namespace {

// onnx.proto lists every field that can change what a model computes, up to this IR version. A
// newer file is read only if it has no unknown field, since such a field might change the answer.
constexpr std::int64_t newest_ir_version = 14;

template <class Field>
auto vector_of(const Field& field) {
  return std::vector<typename Field::value_type>(field.begin(), field.end());
}

// The raw bytes of a repeated field. ONNX stores each element of a narrow type, or the bit pattern
// of a half float, in one wider number.
template <class Stored, class Field>
std::string bytes_of(const Field& field) {
  std::vector<Stored> values(field.size());
  std::ranges::transform(field, values.begin(),
                         [](auto value) { return static_cast<Stored>(value); });
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Stored)};
}

// The tensor's elements as raw bytes, from whichever field holds them.
std::string take_bytes(schema::Tensor& stored, DType dtype) {
  if (!stored.raw_data().empty()) return std::move(*stored.mutable_raw_data());
  switch (dtype) {
    case DType::float32:
    case DType::complex64: return bytes_of<float>(stored.float_data());
    case DType::float64: return bytes_of<double>(stored.double_data());
    case DType::int64: return bytes_of<std::int64_t>(stored.int64_data());
    case DType::uint64: return bytes_of<std::uint64_t>(stored.uint64_data());
    case DType::uint32: return bytes_of<std::uint32_t>(stored.uint64_data());
    case DType::int32: return bytes_of<std::int32_t>(stored.int32_data());
    default:
      return size_of(dtype) == 2 ? bytes_of<std::uint16_t>(stored.int32_data())
                                 : bytes_of<std::uint8_t>(stored.int32_data());
  }
}

// Converts a sparse tensor. `indices` has either one flat index or one row of coordinates for each
// value.
Tensor densify(const Tensor& values, const Tensor& indices,
               const std::vector<std::int64_t>& shape) {
  Tensor dense(values.dtype(), shape);
  const bool is_flat = indices.rank() == 1;
  const std::vector<std::int64_t> bounds = is_flat ? std::vector{dense.size()} : shape;
  require(indices.size() == values.size() * std::ssize(bounds), "a sparse tensor has ",
          values.size(), " values but indices of shape ", indices.shape());
  const std::size_t width = size_of(values.dtype());
  require(is_integer(indices.dtype()), "a sparse tensor's indices are ", indices.dtype(),
          " but must be integers");
  const std::vector<std::int64_t> coordinates = integers_of(indices);
  auto index = coordinates.begin();
  for (std::int64_t item = 0; item < values.size(); ++item) {
    std::int64_t at = 0;
    for (const std::int64_t bound : bounds) {
      require(*index >= 0 && *index < bound, "the index ", *index, " lies outside ", shape);
      at = at * bound + *index++;
    }
    std::copy_n(&values.bytes()[item * width], width, &dense.bytes()[at * width]);
  }
  return dense;
}

// Whether a dim_param can be trusted to mean the same size wherever it appears. Exporters write
// "?", "None", or the same word twice in one shape for sizes that are unrelated, and ONNX Runtime
// accepts that. Tying those sizes together would refuse valid inputs.
bool is_shared_symbol(const std::string& name, const schema::Type::Shape& shape) {
  const auto is_letter = [](unsigned char letter) { return std::isalpha(letter) != 0; };
  const auto is_in_word = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_';
  };
  return !name.empty() && name != "None" && is_letter(name[0]) &&
         std::ranges::all_of(name, is_in_word) &&
         std::ranges::count(shape.dim(), name, &schema::Type::Dimension::dim_param) == 1;
}

Shape shape_from(const schema::Type::Dense& type) {
  if (!type.has_shape()) return Shape::unranked();
  require(std::cmp_less_equal(type.shape().dim_size(), Tensor::max_rank), "a tensor has at most ",
          Tensor::max_rank, " axes, not ", type.shape().dim_size());
  std::vector<Dim> dims;
  for (const schema::Type::Dimension& dim : type.shape().dim()) {
    const bool is_fixed = dim.has_dim_value() && dim.dim_value() >= 0;
    dims.push_back(is_fixed                                          ? dim.dim_value()
                   : is_shared_symbol(dim.dim_param(), type.shape()) ? Dim::symbol(dim.dim_param())
                                                                     : Dim::unknown());
  }
  return dims;
}

ValueInfo value_info_from(const schema::ValueInfo& info) {
  const schema::Type& type =
      info.type().has_optional_type() ? info.type().optional_type().elem_type() : info.type();
  if (!type.has_tensor_type()) {
    return {info.name(), UnsupportedValue{"a model's inputs must be dense tensors"}};
  }
  const std::optional<DType> dtype = find_dtype(type.tensor_type().elem_type());
  if (!dtype)
    return {info.name(),
            UnsupportedValue{unsupported_type_message(type.tensor_type().elem_type())}};
  return {info.name(), Fact{*dtype, shape_from(type.tensor_type())}};
}

std::string domain_from(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

// If the domain is imported several times, ONNX Runtime takes the last import. The standard says
// the highest.
std::int64_t default_domain_opset(
    const google::protobuf::RepeatedPtrField<schema::Opset>& imports) {
  std::int64_t version = 0;
  for (const schema::Opset& opset : imports) {
    if (domain_from(opset.domain()).empty()) version = opset.version();
  }
  return version;
}

// Converts protobuf messages to the structs of definitions.h, moving the weights out of the
// messages rather than copying them. Its recursion into subgraphs is bounded by protobuf's own
// limit on nesting.
class ProtoConverter {
 public:
  ProtoConverter(const files::Path& model, const protobuf::LargeFields& large_fields,
                 std::int64_t ir_version)
      : model_(model), large_fields_(large_fields), ir_version_(ir_version) {}

  void require_known_fields(const auto& message) const {
    if (ir_version_ <= newest_ir_version || message.unknown_fields().empty()) return;
    fail(ErrorKind::unsupported, "the model has IR version ", ir_version_,
         " and a field that netlift, which knows version ", newest_ir_version, ", cannot read");
  }

  GraphDef graph(schema::Graph& stored) const {
    require_known_fields(stored);
    GraphDef result;
    for (const auto& input : stored.input()) result.inputs.push_back(value_info_from(input));
    for (const auto& output : stored.output()) result.outputs.push_back(output.name());
    for (const auto* infos : {&stored.value_info(), &stored.output()}) {
      for (const schema::ValueInfo& info : *infos) {
        const auto [name, type] = value_info_from(info);
        if (const auto* fact = std::get_if<Fact>(&type)) result.declared[name] = *fact;
      }
    }
    for (schema::Tensor& dense : *stored.mutable_initializer()) {
      result.initializers[dense.name()] = constant(dense);
    }
    for (schema::SparseTensor& sparse : *stored.mutable_sparse_initializer()) {
      result.initializers[sparse.values().name()] = constant(sparse);
    }
    for (schema::Node& each : *stored.mutable_node()) result.nodes.push_back(node(each));
    return result;
  }

  FunctionDef function(schema::Function& stored) const {
    require_known_fields(stored);
    FunctionDef result{.opset = default_domain_opset(stored.opset_import())};
    for (const std::string& name : stored.input()) result.body.inputs.push_back({name});
    result.body.outputs = vector_of(stored.output());
    for (schema::Node& each : *stored.mutable_node()) result.body.nodes.push_back(node(each));
    sort_topologically(result.body);
    for (schema::Attribute& each : *stored.mutable_attribute_proto()) {
      require_known_fields(each);
      require(result.defaults.emplace(each.name(), attribute(each)).second, "the function \"",
              stored.name(), "\" has two defaults for \"", each.name(), "\"");
    }
    return result;
  }

 private:
  // Like ONNX Runtime, this prefers raw_data to the typed fields.
  Constant embedded_tensor(schema::Tensor& stored, DType dtype) const {
    const bool has_floats = dtype == DType::float32 || dtype == DType::complex64;
    std::uint64_t in_file = stored.raw_data_in_file();
    if (in_file == 0 && has_floats && stored.raw_data().empty()) {
      in_file = stored.float_data_in_file();
    }
    std::vector<std::int64_t> shape = vector_of(stored.dims());
    if (in_file != 0)
      return Constant::from_file(dtype, std::move(shape), large_fields_.at(in_file));
    return protobuf::adopt_bytes(dtype, std::move(shape), take_bytes(stored, dtype));
  }

  Constant tensor(schema::Tensor& stored) const {
    return with_context(text("tensor \"", stored.name(), "\""), [&] {
      require_known_fields(stored);
      require(!stored.has_segment(), ErrorKind::unsupported,
              "a tensor that is stored in segments is not supported");
      const DType dtype = dtype_from(stored.data_type());
      if (stored.data_location() != schema::Tensor::EXTERNAL) return embedded_tensor(stored, dtype);
      std::map<std::string, std::string> entries;
      for (const auto& entry : stored.external_data()) entries[entry.key()] = entry.value();
      return read_external(model_, entries, dtype, vector_of(stored.dims()));
    });
  }

  Attribute constant(schema::Tensor& stored) const {
    if (!find_dtype(stored.data_type()))
      return UnsupportedValue{unsupported_type_message(stored.data_type())};
    return tensor(stored);
  }

  Attribute constant(schema::SparseTensor& stored) const {
    require_known_fields(stored);
    const int type = stored.values().data_type();
    if (!find_dtype(type)) return UnsupportedValue{unsupported_type_message(type)};
    return Constant(densify(tensor(*stored.mutable_values()).tensor(),
                            tensor(*stored.mutable_indices()).tensor(), vector_of(stored.dims())));
  }

  Attribute attribute(schema::Attribute& stored) const {
    if (!stored.ref_attr_name().empty()) return AttributeReference{stored.ref_attr_name()};
    switch (stored.type()) {
      case schema::Attribute::FLOAT: return stored.f();
      case schema::Attribute::INT: return std::int64_t{stored.i()};
      case schema::Attribute::STRING: return stored.s();
      case schema::Attribute::FLOATS: return vector_of(stored.floats());
      case schema::Attribute::INTS: return vector_of(stored.ints());
      case schema::Attribute::STRINGS: return vector_of(stored.strings());
      case schema::Attribute::TENSOR: return constant(*stored.mutable_t());
      case schema::Attribute::SPARSE_TENSOR: return constant(*stored.mutable_sparse_tensor());
      default: return UnsupportedValue{"its kind is not supported"};
    }
  }

  NodeDef node(schema::Node& stored) const {
    require_known_fields(stored);
    NodeDef result{stored.name(),     domain_from(stored.domain()), stored.op_type(),
                   stored.overload(), vector_of(stored.input()),    vector_of(stored.output())};
    // A node without a name is called after its first named output.
    if (result.name.empty() && !result.outputs.empty())
      result.name = *std::ranges::find_if(result.outputs.begin(), result.outputs.end() - 1,
                                          [](const std::string& name) { return !name.empty(); });
    std::set<std::string> captures;
    for (schema::Attribute& each : *stored.mutable_attribute()) {
      require_known_fields(each);
      require(!result.attributes.contains(each.name()), "node \"", result.name,
              "\" has two attributes named \"", each.name(), "\"");
      if (!each.has_g()) {
        result.attributes[each.name()] = attribute(each);
        continue;
      }
      GraphDef subgraph = graph(*each.mutable_g());
      for (std::string& name : sort_topologically(subgraph)) captures.insert(std::move(name));
      result.attributes[each.name()] = std::make_shared<const GraphDef>(std::move(subgraph));
    }
    result.captures.assign(captures.begin(), captures.end());
    return result;
  }

  const files::Path& model_;
  const protobuf::LargeFields& large_fields_;
  std::int64_t ir_version_;
};

}  // namespace

ModelDef parse_model(const files::Path& path) {
  schema::Model stored;
  protobuf::LargeFields large_fields;
  protobuf::parse_file(path, "ONNX model", protobuf::onnx_schema, stored, &large_fields);
  require(stored.has_graph() && stored.opset_import_size() > 0,
          "the ONNX model lacks its graph or its opset; it may be cut short");
  // The text parser drops unknown fields without a trace, so they could not be checked.
  require(stored.ir_version() <= newest_ir_version ||
              protobuf::first_text_field(protobuf::start_of(path)).empty(),
          ErrorKind::unsupported, "a model of IR version ", stored.ir_version(),
          " is read only in the binary encoding");
  const ProtoConverter converter(path, large_fields, stored.ir_version());
  converter.require_known_fields(stored);
  ModelDef model{stored.producer_name(), default_domain_opset(stored.opset_import()),
                 converter.graph(*stored.mutable_graph())};
  model.ir_version = stored.ir_version();
  if (!stored.producer_version().empty()) model.producer += " " + stored.producer_version();
  for (const schema::Entry& entry : stored.metadata_props())
    model.metadata[entry.key()] = entry.value();
  sort_topologically(model.graph);
  for (schema::Function& function : *stored.mutable_functions()) {
    const std::tuple key{domain_from(function.domain()), function.name(), function.overload()};
    require(model.functions.emplace(key, converter.function(function)).second,
            "two functions are named \"", function.name(), "\"");
  }
  return model;
}

}  // namespace netlift::onnx
