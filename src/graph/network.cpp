#include "graph/network.h"

#include "base/fail.h"
#include "base/text/strings.h"
#include "base/text/suggestion.h"
#include "graph/ports.h"
#include "graph/trained_metadata.h"
#include "tensor/random.h"

namespace netlift {
namespace {

// In LoadOptions::data_shapes, a lone free size stands for data that takes whatever shape the
// tensor has, as a picture or a table does.
bool adapts_to_tensor(const std::vector<std::int64_t>& data_shape) {
  return data_shape == std::vector{free_size};
}

// The declared shape with the sizes that the user gave. Fails if the two disagree.
Shape narrowed(const std::string& name, const Shape& declared,
               const std::vector<std::int64_t>& sizes) {
  std::vector<Dim> dims;
  for (const std::int64_t size : sizes) {
    require(size >= free_size, ErrorKind::bad_input, "the shape given for \"", name,
            "\" has the negative size ", size);
    dims.push_back(size == free_size ? Dim::unknown() : size);
  }
  require(may_equal(declared, dims), ErrorKind::bad_input, "\"", name, "\" has the shape ",
          declared, " but ", Shape(dims), " was given");
  for (int axis = 0; declared.is_ranked() && axis < declared.rank(); ++axis) {
    dims[axis] = merge_dims(dims[axis], declared[axis]);
  }
  return dims;
}

}  // namespace

Shape NetworkBuilder::requested_shape(const std::string& key, const std::string& name,
                                      const Shape& declared) {
  shapes_applied_.insert(key);
  return narrowed(name, declared, options_.shapes.at(key));
}

Shape NetworkBuilder::shape_of_input(const std::string& name, const Shape& declared) {
  // The empty key stands for the first input.
  const auto entry_in = [&](const auto& shapes) {
    return shapes.find(shapes.contains(name) || !own_inputs_.empty() ? name : "");
  };
  if (const auto asked = entry_in(options_.shapes); asked != options_.shapes.end()) {
    return requested_shape(asked->first, name, declared);
  }
  const auto data = entry_in(options_.data_shapes);
  if (declared.is_ranked() || data == options_.data_shapes.end() ||
      adapts_to_tensor(data->second)) {
    return declared;
  }
  network_.inputs_shaped_by_data.push_back(name);
  return narrowed(name, declared, data->second);
}

Shape NetworkBuilder::shape_at_cut(const std::string& name, const Shape& declared) {
  if (options_.shapes.contains(name)) return requested_shape(name, name, declared);
  std::vector<std::int64_t> sizes = options_.data_shapes.at(name);
  if (adapts_to_tensor(sizes)) return declared;
  const bool lacks_batch = declared.is_ranked() && declared.rank() == std::ssize(sizes) + 1;
  if (lacks_batch) sizes.insert(sizes.begin(), 1);
  return narrowed(name, declared, sizes);
}

Value NetworkBuilder::add_input(const std::string& name, DType dtype, const Shape& declared) {
  const Shape shape = shape_of_input(name, declared);
  own_inputs_.push_back(name);
  const Value value = graph().add_input(name, dtype, shape);
  require(tensors_.emplace(name, value).second, "two tensors are named \"", name, "\"");
  return value;
}

Value NetworkBuilder::add_state_input(const std::string& name, DType dtype, const Shape& declared,
                                      const std::string& next, const Constant& initial) {
  if (is_fed_by_user(options_, name)) return add_input(name, dtype, declared);
  const Constant start = initial ? initial : Constant(Tensor(dtype, declared.sizes()));
  require(start.dtype() == dtype && may_equal(start.shape(), declared), "the state \"", name,
          "\" is ", dtype, " ", declared, " but starts as ", start.dtype(), " ", start.shape());
  return states_[next] = name_tensor(name, graph().add_state(name, start));
}

Value NetworkBuilder::name_tensor(const std::string& name, Value value) {
  if (!name.empty() && is_fed_by_user(options_, name)) {
    // The tensor's free sizes belong to inputs that the cut may remove.
    const Shape declared = graph().shape(value).without_symbols();
    value = graph().add_input(name, graph().dtype(value), shape_at_cut(name, declared));
    is_cut_ = true;
  }
  require(tensors_.emplace(name, value).second, "two tensors are named \"", name, "\"");
  return value;
}

Constant NetworkBuilder::missing_weight(DType dtype, std::vector<std::int64_t> shape, double low,
                                        double high) {
  if (!options_.random_weights_seed) return Constant::shape_only(dtype, std::move(shape));
  const std::uint64_t seed = *options_.random_weights_seed + random_weights_made_++;
  return random_tensor(dtype, std::move(shape), seed, low, high);
}

Value NetworkBuilder::find(const std::string& name) const {
  if (const auto found = tensors_.find(name); found != tensors_.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& [known, value] : tensors_) names.push_back(known);
  fail(ErrorKind::bad_input, "there is no tensor named \"", name, "\"", suggestion(name, names));
}

Network NetworkBuilder::finish(const std::vector<Port>& own_outputs) && {
  require(
      !options_.shapes.contains("") || (own_inputs_.size() == 1 && shapes_applied_.contains("")),
      ErrorKind::bad_input, "a shape needs the name of its input, one of ",
      quoted_list(own_inputs_));
  for (const auto& [name, shape] : options_.shapes) {
    if (!shapes_applied_.contains(name)) find(name);
  }
  const std::map<std::string, Value> own_values = by_name(own_outputs);
  std::set<std::string> chosen;
  for (const std::string& name : options_.outputs) {
    const auto own = own_values.find(name);
    if (!chosen.insert(name).second) continue;
    graph().add_output(name, own != own_values.end() ? own->second : find(name));
  }
  for (const auto& [name, value] : own_outputs) {
    if (const auto state = states_.extract(name)) {
      graph().update_state(state.mapped(), value);
    } else if (options_.outputs.empty()) {
      graph().add_output(name, value);
    }
  }
  if (!states_.empty())
    fail("a state's next value \"", states_.begin()->first, "\" is not an output");
  if (is_cut_) {
    // The stored preprocessing, netlift's and ONNX's `Image.*` entries, describes the file's own
    // inputs. It would be wrong for an inner tensor.
    std::erase_if(network_.metadata, [](const auto& entry) {
      return describes_inputs(entry.first) || lower_case(entry.first).starts_with("image.");
    });
  }
  if (is_cut_ || !options_.outputs.empty()) {
    const std::vector<int> uses = count_uses(graph());
    graph().drop_inputs([&](const Port& input) {
      if (uses[input.value.index] == 0) network_.unneeded_inputs.push_back(input.name);
      return uses[input.value.index] == 0;
    });
  }
  return std::move(network_);
}

}  // namespace netlift
