#include "base/error_context.h"

#include <new>
#include <system_error>

namespace netlift {

Error as_error(const std::exception& exception) {
  if (const auto* error = dynamic_cast<const Error*>(&exception)) return *error;
  if (dynamic_cast<const std::bad_alloc*>(&exception) != nullptr) {
    return Error("not enough memory", ErrorKind::limit);
  }
  const bool is_from_system = dynamic_cast<const std::system_error*>(&exception) != nullptr;
  return Error(exception.what(), is_from_system ? ErrorKind::io : ErrorScope::kind());
}

}  // namespace netlift
