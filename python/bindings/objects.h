#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/text/format.h"
#include "bindings/submodule.h"
#include "netlift/files.h"
#include "netlift/layer.h"
#include "netlift/options.h"

// Conversions between the library's plain values and Python objects. arrays.h converts tensors.
namespace netlift::python {

/// A class or function of one of the package's Python modules.
inline nb::object imported(const char* module, const char* name) {
  return nb::module_::import_(module).attr(name);
}

/// An attribute of one of the package's classes. Raises TypeError if it has another type.
template <class Field = double>
Field field_of(nb::handle object, const char* name) {
  const nb::object value = object.attr(name);
  if (Field field{}; nb::try_cast(value, field)) return field;
  throw nb::type_error(text(name, " cannot be ", nb::repr(value).c_str()).c_str());
}

/// Names come from a model's file and may not be UTF-8. `errors` is as in `bytes.decode`: by
/// default a bad byte becomes U+FFFD, where nanobind's own conversion would raise.
nb::str to_python(std::string_view text, const char* errors = "replace");
/// A `netlift.TensorInfo`.
nb::object to_python(const TensorInfo& info);
/// A `netlift.ModelFiles` with copies of the files.
nb::object to_python(ModelFiles files);

template <class Item>
nb::list to_python(const std::vector<Item>& items) {
  nb::list list;
  for (const Item& item : items) list.append(to_python(item));
  return list;
}

/// Adds an entry. If the name is taken, it gets "#1", "#2" or the like after it.
void add_uniquely(nb::dict& entries, std::string_view name, nb::handle value);

inline std::span<const std::byte> bytes_of(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

/// From a `netlift.ModelFiles`, which must outlive the result: the bytes are not copied.
ModelFiles files_from(nb::handle files);
/// From the `Options` of netlift/_loading.py, which has checked their types.
LoadOptions load_options_from(nb::handle options);
/// From None, "fp32" or "fp16".
Precision precision_from(nb::handle name);

}  // namespace netlift::python
