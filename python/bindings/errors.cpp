#include "bindings/errors.h"

#include <map>
#include <set>

#include "bindings/objects.h"

namespace netlift::python {
namespace {

std::string python_literal(std::string_view option_name, std::string_view value) {
  static const std::set<std::string_view> numeric{"limits", "opset", "tolerance", "mean", "scale"};
  if (value.empty()) return "...";
  if (option_name == "shapes") return text('(', value, ')');
  if (option_name == "header") return value == "yes" ? "True" : "False";
  return numeric.contains(option_name) ? text(value) : text('"', value, '"');
}

}  // namespace

void set_exception(const Error& error, const char* call_class) {
  const nb::object exception = imported("netlift._errors", "make_error")(
      to_python(name_of(error.kind())), to_python(error.what()),
      imported("netlift._errors", call_class));
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
}

std::string spell_as_keyword(const OptionMention& mention) {
  // Any other keyword has its option's name.
  static const std::map<std::string_view, std::string_view> renamed{
      {"replacements", "replace"}, {"measured", "measure"}, {"predicted", "table"}};
  const auto& [name, key, value] = mention;
  // The command makes an inner tensor an input by feeding it. Here, giving its shape does that.
  if (name == "inputs" && !key.empty()) return spell_as_keyword({"shapes", key});

  const auto found = renamed.find(name);
  const std::string keyword = text(found == renamed.end() ? name : found->second, '=');
  if (!key.empty()) return text(keyword, "{\"", key, "\": ", python_literal(name, value), '}');
  return value.empty() ? keyword : keyword + python_literal(name, value);
}

}  // namespace netlift::python
