// Serialises a TargetProgram as an ONNX file.
#include <cctype>
#include <fstream>
#include <optional>
#include <set>

#include "base/fail.h"
#include "graph/network.h"
#include "netlift/onnx.pb.h"
#include "read/onnx/element_types.h"
#include "write/common/output_file.h"
#include "write/onnx/writer.h"

namespace netlift::write::onnx {
namespace {

namespace schema = netlift::onnx::schema;
using netlift::onnx::element_type_of;

// A protobuf message must stay below 2 GiB, and the nodes need some of that.
constexpr std::size_t most_bytes_inside = 2'000'000'000;
// Smaller tensors stay in the model: shape inference needs the values of sizes and axes, and does
// not read external data.
constexpr std::size_t least_bytes_outside = 1024;
// External weights start on a page boundary, so that a runtime can map them into memory.
constexpr std::size_t page_size = 4096;

int ir_version(int opset) {
  return opset < 12 ? 6 : opset < 15 ? 7 : opset < 19 ? 8 : opset < 21 ? 9 : 10;
}

void set_attribute(schema::Attribute& out, const Attribute& value) {
  if (const auto* number = std::get_if<double>(&value)) {
    out.set_type(schema::Attribute::FLOAT);
    out.set_f(static_cast<float>(*number));
  } else if (const auto* word = std::get_if<std::string>(&value)) {
    out.set_type(schema::Attribute::STRING);
    out.set_s(*word);
  } else if (const auto* integers = std::get_if<std::vector<std::int64_t>>(&value)) {
    out.set_type(schema::Attribute::INTS);
    out.mutable_ints()->Add(integers->begin(), integers->end());
  } else if (const auto* numbers = std::get_if<std::vector<double>>(&value)) {
    out.set_type(schema::Attribute::FLOATS);
    for (const double one : *numbers) out.add_floats(static_cast<float>(one));
  } else if (const auto* words = std::get_if<std::vector<std::string>>(&value)) {
    out.set_type(schema::Attribute::STRINGS);
    out.mutable_strings()->Add(words->begin(), words->end());
  } else {
    const auto* flag = std::get_if<bool>(&value);
    out.set_type(schema::Attribute::INT);
    out.set_i(flag != nullptr ? std::int64_t{*flag} : std::get<std::int64_t>(value));
  }
}

void add_entry(google::protobuf::RepeatedPtrField<schema::Entry>& entries, const std::string& key,
               const std::string& value) {
  schema::Entry& entry = *entries.Add();
  entry.set_key(key);
  entry.set_value(value);
}

void add_initializer(schema::Graph& graph, const std::string& name, const Tensor& values,
                     OutputFile* outside) {
  schema::Tensor& tensor = *graph.add_initializer();
  tensor.set_name(name);
  tensor.set_data_type(element_type_of(values.dtype()));
  tensor.mutable_dims()->Add(values.shape().begin(), values.shape().end());
  const std::string_view bytes = bytes_of(values);
  if (outside == nullptr || bytes.size() < least_bytes_outside) {
    tensor.set_raw_data(bytes.data(), bytes.size());
    return;
  }
  outside->append(std::string((page_size - outside->size() % page_size) % page_size, '\0'));
  tensor.set_data_location(schema::Tensor::EXTERNAL);
  add_entry(*tensor.mutable_external_data(), "location", outside->path().filename().string());
  add_entry(*tensor.mutable_external_data(), "offset", text(outside->size()));
  add_entry(*tensor.mutable_external_data(), "length", text(bytes.size()));
  outside->append(bytes);
}

class GraphWriter {
 public:
  explicit GraphWriter(const TargetProgram& program) : program_(program) {}

  void write(schema::Graph& graph, const Block& block, const std::string& name) {
    const bool is_main = &block == &program_.main;
    graph.set_name(name);
    for (const Value input : block.inputs) declare(*graph.add_input(), input, is_main);
    std::set<Value> own;
    for (const TargetOp& op : block.ops) {
      schema::Node& node = *graph.add_node();
      write(node, op);
      for (int index = 0; index < node.input_size(); ++index) {
        const Value input = op.inputs[index];
        if (is_main || !is_few_integers(input)) {
          read_from_main_.insert(input);
          continue;
        }
        // Shape inference does not look for sizes and axes outside a subgraph, so each subgraph
        // gets its own copy of a small integer constant.
        node.set_input(index, text(name, "/", name_of(input)));
        if (own.insert(input).second)
          add_initializer(graph, node.input(index), program_.variables.at(input).values, nullptr);
        copied_.insert(input);
      }
    }
    for (const Value output : block.outputs) declare(*graph.add_output(), output, is_main);
  }

  /// False for a constant that only subgraphs read, each from a copy of its own.
  bool main_needs(Value constant) const {
    return !copied_.contains(constant) || read_from_main_.contains(constant);
  }

 private:
  bool is_few_integers(Value value) const {
    const Tensor values = value ? program_.variables.at(value).values : Tensor();
    return values && is_integer(values.dtype()) && values.size() <= max_traced_elements;
  }

  std::string name_of(Value value) const { return value ? program_.variables.at(value).name : ""; }

  void write(schema::Node& node, const TargetOp& op) {
    node.set_op_type(op.type);
    node.set_name(name_of(op.outputs[0]));
    for (const Value input : op.inputs) node.add_input(name_of(input));
    for (const Value output : op.outputs) node.add_output(name_of(output));
    for (const auto& [name, value] : op.attributes) {
      schema::Attribute& attribute = *node.add_attribute();
      attribute.set_name(name);
      set_attribute(attribute, value);
    }
    for (const Block& block : op.blocks) {
      schema::Attribute& attribute = *node.add_attribute();
      const bool is_first = &block == op.blocks.data();
      attribute.set_name(op.type == "Loop" ? "body" : is_first ? "then_branch" : "else_branch");
      attribute.set_type(schema::Attribute::GRAPH);
      write(*attribute.mutable_g(), block, text(node.name(), "/", attribute.name()));
    }
  }

  // A sequence's type is left for the runtime to infer.
  void declare(schema::ValueInfo& info, Value value, bool names_sizes) {
    const auto& [name, dtype, shape, values] = program_.variables.at(value);
    info.set_name(name);
    if (dtype == DType::list) return;
    schema::Type::Dense& type = *info.mutable_type()->mutable_tensor_type();
    type.set_elem_type(element_type_of(dtype));
    if (!shape.is_ranked()) return;
    schema::Type::Shape& sizes = *type.mutable_shape();
    for (int axis = 0; axis < shape.rank(); ++axis) {
      schema::Type::Dimension& dim = *sizes.add_dim();
      if (shape[axis].is_number()) {
        dim.set_dim_value(shape[axis].number());
      } else if (names_sizes && !shape[axis].is_unknown()) {
        dim.set_dim_param(size_name(shape[axis], text(name, "_", axis)));
      }
    }
  }

  // The `dim_param` of a free size. Equal sizes get one name, which must be an identifier.
  const std::string& size_name(const Dim& size, const std::string& otherwise) {
    std::string& name = size_names_[to_string(size)];
    if (!name.empty()) return name;
    name = size.symbol_name().value_or("?");
    if (name.find_first_of("?( ") != std::string::npos) name = otherwise;
    for (char& letter : name)
      letter = std::isalnum(static_cast<unsigned char>(letter)) != 0 ? letter : '_';
    if (std::isdigit(static_cast<unsigned char>(name[0])) != 0) name.insert(0, "_");
    while (!taken_size_names_.insert(name).second) name += '_';
    return name;
  }

  const TargetProgram& program_;
  std::map<std::string, std::string> size_names_;
  std::set<std::string> taken_size_names_;
  std::set<Value> read_from_main_;
  std::set<Value> copied_;
};

std::filesystem::path write_model(const schema::Model& model, const std::filesystem::path& file) {
  require(model.ByteSizeLong() < INT32_MAX, "the graph alone is larger than ONNX's limit of 2 GiB");
  OutputFile output(file);
  model.SerializeToOstream(&output.stream());
  return output.close();
}

std::optional<schema::Model> parse_model(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  schema::Model model;
  return stream && model.ParseFromIstream(&stream) ? std::optional(std::move(model)) : std::nullopt;
}

std::vector<schema::Entry*> locations_in(schema::Model& model) {
  std::vector<schema::Entry*> locations;
  for (schema::Tensor& tensor : *model.mutable_graph()->mutable_initializer()) {
    for (schema::Entry& entry : *tensor.mutable_external_data()) {
      if (entry.key() == "location") locations.push_back(&entry);
    }
  }
  return locations;
}

}  // namespace

std::vector<std::filesystem::path> save(TargetProgram program, const std::filesystem::path& file,
                                        const FileOptions& options) {
  schema::Model model;
  model.set_ir_version(ir_version(options.opset));
  model.set_producer_name("netlift");
  model.set_producer_version(NETLIFT_VERSION);
  model.add_opset_import()->set_version(options.opset);
  model.mutable_opset_import(0)->set_domain("");
  std::map<std::string, std::string> metadata = options.metadata;
  for (const CarriedState& state : program.states)
    metadata[text(state_mark, state.input)] = state.output;
  for (const auto& [key, value] : metadata) add_entry(*model.mutable_metadata_props(), key, value);
  GraphWriter graphs(program);
  graphs.write(*model.mutable_graph(), program.main, "main");

  std::size_t bytes = 0;
  for (const Value constant : program.constants)
    bytes += program.variables[constant].values.bytes().size();
  std::optional<OutputFile> outside;
  if (options.external_data || bytes > most_bytes_inside)
    outside.emplace(std::filesystem::path(file) += ".data");
  for (const Value constant : program.constants) {
    if (!graphs.main_needs(constant)) continue;
    Variable& variable = program.variables[constant];
    add_initializer(*model.mutable_graph(), variable.name, std::exchange(variable.values, {}),
                    outside ? &*outside : nullptr);
  }
  std::vector<std::filesystem::path> files;
  if (outside) files.push_back(outside->close());
  files.push_back(write_model(model, file));
  return files;
}

std::set<std::string> data_files_of(const std::filesystem::path& file) {
  schema::Model model = parse_model(file).value_or(schema::Model());
  std::set<std::string> names;
  for (const schema::Entry* location : locations_in(model)) names.insert(location->value());
  return names;
}

void set_data_file(const std::filesystem::path& file, const std::string& name) {
  std::optional<schema::Model> model = parse_model(file);
  if (!model) fail(ErrorKind::io, "cannot read ", file.filename().string(), " back");
  for (schema::Entry* location : locations_in(*model)) location->set_value(name);
  write_model(*model, file);
}

}  // namespace netlift::write::onnx
