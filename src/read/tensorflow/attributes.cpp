#include "read/tensorflow/attributes.h"

#include <algorithm>
#include <set>

#include "base/fail.h"

namespace netlift::tensorflow {
namespace {

using Kind = Attribute::Kind;

// True for an attribute that cannot change any op's result. A name that starts with an underscore
// is a note for TensorFlow's runtime, such as a device placement. The exception is `_kernel`, which
// selects a different implementation.
bool is_redundant(std::string_view name) {
  // These only repeat the dtypes and the number of the operands.
  static const std::set<std::string_view> of_operands{
      "T",          "N",     "U",      "TI",     "Ta",           "Tb",
      "Tin",        "Tcond", "Tidx",   "Tindex", "Tindices",     "Tparams",
      "Taxis",      "Tdim",  "Tperm",  "Tshape", "Tpaddings",    "Tmultiples",
      "Tlen",       "Tk",    "Tshift", "Tcrops", "Tblock_shape", "Tnumsegments",
      "Tlabels",    "Index", "SrcT",   "Tseed",  "T_threshold",  "shape_type",
      "Tsegmentids"};
  static const std::set<std::string_view> hints{
      "use_cudnn_on_gpu", "use_locking", "parallel_iterations", "grad_a", "grad_b",
      "grad_x",           "grad_y"};
  return (name.starts_with('_') && name != "_kernel") || of_operands.contains(name) ||
         hints.contains(name);
}

}  // namespace

const Attribute* AttributeReader::find(std::string_view name, Kind kind, bool is_list) {
  const Attribute* found = node_.attribute(name);
  if (found == nullptr) return nullptr;
  is_read_[found - node_.attributes.data()] = true;
  require(
      found->is_list == is_list && (found->kind == kind || (is_list && found->kind == Kind::none)),
      "the attribute \"", name, "\" is of the wrong type");
  return found;
}

const Attribute& AttributeReader::get(std::string_view name, Kind kind) {
  const Attribute* found = find(name, kind, false);
  if (found == nullptr) fail("the attribute \"", name, "\" is missing");
  return *found;
}

std::int64_t AttributeReader::integer(std::string_view name, std::optional<std::int64_t> fallback) {
  if (fallback && node_.attribute(name) == nullptr) return *fallback;
  return get(name, Kind::integer).integers[0];
}

int AttributeReader::count(std::string_view name) {
  const std::int64_t value = integer(name);
  require(value >= 1 && value <= max_ports, "the attribute \"", name, "\" is ", value,
          " but must lie between 1 and ", max_ports);
  return static_cast<int>(value);
}

double AttributeReader::number(std::string_view name, std::optional<double> fallback) {
  // A file stores floats as float32, so the default is rounded likewise.
  if (fallback && node_.attribute(name) == nullptr) return static_cast<float>(*fallback);
  return get(name, Kind::real).reals[0];
}

bool AttributeReader::flag(std::string_view name, bool fallback) {
  const Attribute* found = find(name, Kind::flag, false);
  return found == nullptr ? fallback : found->integers[0] != 0;
}

DType AttributeReader::dtype(std::string_view name, std::optional<DType> fallback) {
  if (fallback && node_.attribute(name) == nullptr) return *fallback;
  const std::int64_t type = get(name, Kind::type).integers[0];
  const std::optional<DType> known = dtype_for(type);
  if (!known) fail("tensors of ", type_name(type), " are not supported");
  return *known;
}

Shape AttributeReader::shape(std::string_view name) {
  const Attribute* found = find(name, Kind::shape, false);
  return found == nullptr ? Shape::unranked() : found->shapes[0];
}

Constant AttributeReader::tensor(std::string_view name) {
  const Attribute& found = get(name, Kind::tensor);
  if (found.error)
    fail("the attribute \"", name, "\" of node \"", node_.name, "\": ", *found.error);
  return found.tensor;
}

int AttributeReader::choice(std::string_view name,
                            std::initializer_list<std::string_view> choices) {
  const Attribute* found = find(name, Kind::text, false);
  if (found == nullptr) return 0;
  const auto* place = std::ranges::find(choices, found->texts[0]);
  require(place != choices.end(), name, " \"", found->texts[0], "\" is not supported");
  return static_cast<int>(place - choices.begin());
}

std::string AttributeReader::string(std::string_view name) {
  return get(name, Kind::text).texts[0];
}

AttributeReader::Integers AttributeReader::integers(std::string_view name) {
  const Attribute* found = find(name, Kind::integer, true);
  return found == nullptr ? Integers() : found->integers;
}

std::vector<double> AttributeReader::numbers(std::string_view name) {
  const Attribute* found = find(name, Kind::real, true);
  return found == nullptr ? std::vector<double>() : found->reals;
}

std::vector<std::string> AttributeReader::functions(std::string_view name) {
  const Attribute* found = node_.attribute(name);
  if (found == nullptr || !found->is_list) return get(name, Kind::function).texts;
  return find(name, Kind::function, true)->texts;
}

void AttributeReader::ignore(std::initializer_list<std::string_view> names) {
  for (std::size_t index = 0; index < is_read_.size(); ++index) {
    if (std::ranges::count(names, node_.attributes[index].name) > 0) is_read_[index] = true;
  }
}

void AttributeReader::require_all_read() const {
  for (std::size_t index = 0; index < is_read_.size(); ++index) {
    const std::string& name = node_.attributes[index].name;
    require(is_read_[index] || is_redundant(name), "the attribute \"", name, "\" is not supported");
  }
}

}  // namespace netlift::tensorflow
