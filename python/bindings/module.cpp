#include "bindings/arrays.h"
#include "bindings/gil.h"
#include "bindings/submodule.h"
#include "netlift/netlift.h"

namespace netlift::python {
namespace {

const Feature* first_feature = nullptr;

void set_error(const char* error_class, std::string_view message) {
  const nb::object type = nb::module_::import_("netlift._errors").attr(error_class);
  PyErr_SetObject(type.ptr(), str_of(message).ptr());
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    set_error("Error", error.what());
  }
}

}  // namespace

Feature::Feature(const char* name, void (*bind)(nb::module_&)) noexcept
    : name(name), bind(bind), next(std::exchange(first_feature, this)) {}

nb::str str_of(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

void raise(const char* error_class, std::string_view message) {
  set_error(error_class, message);
  throw nb::python_error();
}

NB_MODULE(_native, native) {
  // A daemon thread may hold a model when the interpreter ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_error);
  import_numpy();
  make_forks_wait();
  native.attr("version") = str_of(version());
  for (const Feature* feature = first_feature; feature != nullptr; feature = feature->next) {
    nb::module_ module = native.def_submodule(feature->name);
    feature->bind(module);
  }
}

}  // namespace netlift::python
