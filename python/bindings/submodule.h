#pragma once

#include <nanobind/nanobind.h>

namespace netlift::python {

namespace nb = nanobind;

/// Registers the module `netlift._native.NAME`, whose type stub is netlift/_native/NAME.pyi.
/// Each binding file defines one, so adding a file needs no edit to a central list:
///
///     const Submodule model_submodule("model", bind_model);
struct Submodule {
  Submodule(const char* name, void (*bind)(nb::module_& module)) noexcept;

  const char* name;
  void (*bind)(nb::module_& module);
  /// The submodules form a linked list, since building one cannot throw before `main`.
  const Submodule* next;
};

}  // namespace netlift::python
