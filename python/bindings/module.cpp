#include "bindings/arrays.h"
#include "bindings/gil.h"
#include "bindings/objects.h"
#include "netlift/netlift.h"

namespace netlift::python {
namespace {

const Submodule* first_submodule = nullptr;

void translate_exception(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const ExceptionIsSet&) {
    return;
  } catch (const Error& error) {
    set_exception(error);
  }
}

}  // namespace

Submodule::Submodule(const char* name, void (*bind)(nb::module_&)) noexcept
    : name(name), bind(bind), next(std::exchange(first_submodule, this)) {}

NB_MODULE(_native, native) {
  // A daemon thread may still hold a model when the interpreter ends, and that is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_exception);
  OptionSpelling::set_default(spell_as_keyword);
  import_numpy();
  set_up_threads();
  native.attr("version") = to_python(version());
  native.def("spell_option", [](const char* name, const char* key, const char* value) {
    return to_python(option(name, key, value));
  });
  for (const Submodule* each = first_submodule; each != nullptr; each = each->next) {
    nb::module_ module = native.def_submodule(each->name);
    each->bind(module);
  }
}

}  // namespace netlift::python
