#pragma once

#include <nanobind/nanobind.h>

#include "netlift/options.h"

namespace netlift::python {

/// What `checked_precision` of netlift/_loading.py has let through.
inline Precision precision_from(nanobind::handle given) {
  if (given.is_none()) return Precision::as_saved;
  return given.equal(nanobind::str("fp16")) ? Precision::fp16 : Precision::fp32;
}

}  // namespace netlift::python
