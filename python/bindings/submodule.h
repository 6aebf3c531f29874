#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

namespace netlift::python {

namespace nb = nanobind;

/// Makes the module `netlift._native.NAME`, whose stub is netlift/_native/NAME.pyi. A binding file
/// defines one of these, and is named nowhere else:
///
///     const Feature model_feature("model", bind_model);
struct Feature {
  Feature(const char* name, void (*bind)(nb::module_& module)) noexcept;

  const char* name;
  void (*bind)(nb::module_& module);
  const Feature* next;
};

/// Text from a model's file as a str. A byte that is not UTF-8 becomes U+FFFD.
nb::str str_of(std::string_view text);

/// Raises the class of netlift/_errors.py that has this name.
[[noreturn]] void raise(const char* error_class, std::string_view message);

}  // namespace netlift::python
