#include "base/fail.h"

#include <array>
#include <utility>

namespace netlift {
namespace {

thread_local ErrorKind scope_kind = ErrorKind::bad_input;

}  // namespace

std::string_view name_of(ErrorKind kind) {
  constexpr std::array names{"bad_model", "unsupported", "bad_input", "limit", "io", "internal"};
  return names.at(static_cast<std::size_t>(kind));
}

ErrorScope::ErrorScope(ErrorKind kind) : outer_(std::exchange(scope_kind, kind)) {}

ErrorScope::~ErrorScope() { scope_kind = outer_; }

ErrorKind ErrorScope::kind() { return scope_kind; }

}  // namespace netlift
