#include "read/paddle/scope.h"

#include <algorithm>

#include "compose/custom.h"
#include "read/common/names.h"
#include "read/paddle/ops/table.h"

namespace netlift::paddle {
namespace {

using Names = std::vector<std::string>;

// The variable after which an op is named. A protobuf program sorts its slots by name, so the first
// is not always the main one, and the table of ops is asked.
std::string main_result(const Operation& op) {
  const OpEntry* entry = table().find(op.type);
  for (const std::string_view wanted : split_names(entry != nullptr ? entry->results : "Out")) {
    const auto slot = std::ranges::find(op.outputs, wanted, &Slot::name);
    if (slot != op.outputs.end() && !slot->variables.empty()) return slot->variables[0];
  }
  const Names names = writes_of(op);
  return names.empty() ? "" : names[0];
}

OpReader::Results paired(const Names& names, const std::vector<Wire>& values) {
  OpReader::Results results;
  for (const std::string& name : names) results.emplace_back(name, values[results.size()]);
  return results;
}

}  // namespace

bool Scope::is_error_sensitive(const Operation& op) const {
  return std::ranges::any_of(
      writes_of(op), [&](const std::string& name) { return error_sensitive_->contains(name); });
}

Declaration Scope::declared(const std::string& variable) const {
  const auto found = program_.variables.find(variable);
  return found == program_.variables.end() ? Declaration() : found->second;
}

Wire Scope::find(const std::string& variable) const {
  const auto found = values_.find(variable);
  return found == values_.end() ? Wire() : found->second;
}

Wire Scope::result(const std::string& variable) const {
  const Wire value = find(variable);
  return value ? value : placeholder(variable);
}

Wire Scope::placeholder(const std::string& variable, std::string reason) const {
  if (reason.empty()) reason = text("\"", variable, "\" is not computed at inference");
  const auto [dtype, shape] = declared(variable);
  return emit_unsupported(graph_, Error(reason, ErrorKind::unsupported), {}, {{dtype, shape}})[0];
}

void Scope::run(const Block& block) {
  for (const Operation& op : block) {
    if (recorder_ == nullptr || op.type == rebind) continue;
    for (const std::string& name : writes_of(op)) recorder_->expect_write(name);
  }
  for (const Operation& op : block) run(op);
}

void Scope::run(const Operation& op) {
  const bool is_recorded = recorder_ != nullptr && op.type != rebind;
  if (is_recorded) {
    recorder_->begin_layer("", main_result(op), op.type, attributes_json(op.attributes));
  } else if (op.type != rebind) {
    graph_.set_origin(std::make_shared<const Origin>(Origin{"op", main_result(op), op.type}));
  }
  std::vector<Wire> operands;
  for (const std::string& name : reads_of(op)) {
    operands.push_back(find(name));
    if (is_recorded) recorder_->read(name);
  }
  const Wire replacement = is_recorded ? recorder_->replacement(operands) : Wire();
  const Results results =
      replacement ? Results{{main_result(op), replacement}} : translate(op, operands);
  for (const auto& [name, value] : results) {
    bind(name, is_recorded ? recorder_->write(name, value) : value);
  }
}

Scope::Results Scope::call_custom(const Operation& op, const CustomLayer& code) const {
  std::vector<Wire> operands;
  for (const Slot& slot : op.inputs) {
    for (const std::string& name : slot.variables) operands.push_back(find(name));
  }
  const Names names = writes_of(op);
  return paired(names, emit_custom(graph_, code, operands, names.size()));
}

Scope::Results Scope::translate(const Operation& op, const std::vector<Wire>& operands) {
  const ErrorScope scope(ErrorKind::unsupported);
  try {
    const std::optional<CustomLayer> code = find_custom_layer(
        options_, main_result(op), op.type, [&] { return attributes_json(op.attributes); });
    return code ? call_custom(op, *code) : translate_op(op, *this);
  } catch (const Error& error) {
    const Names names = writes_of(op);
    std::vector<Fact> facts;
    for (const std::string& name : names)
      facts.push_back({declared(name).dtype, declared(name).shape});
    return paired(names, emit_unsupported(graph_, error, operands, facts));
  }
}

}  // namespace netlift::paddle
