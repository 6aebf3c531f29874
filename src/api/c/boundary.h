#pragma once

#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/fail.h"
#include "base/option.h"
#include "netlift/c.h"
#include "netlift/session.h"

// What every C function does at the boundary with C++: it checks the caller's pointers, and turns
// an exception into an error that it returns.

struct netlift_model {
  explicit netlift_model(const netlift::Model& loaded);

  netlift::Model model;
  std::vector<netlift_tensor> inputs;
  std::vector<netlift_tensor> outputs;
  // The JSON is made on first use, and kept so that the caller need not free it.
  mutable std::mutex json_mutex;
  mutable std::string json;
};

namespace netlift::c {

/// The exception that is being handled, as an error for C.
netlift_error* current_error() noexcept;

/// An option as the C call that sets it, such as `netlift_options_set_limit(options, "memory",
/// SIZE)`.
std::string spell_as_call(const OptionMention& mention);

/// Calls `action`, and returns what it throws as an error, or else null.
template <class Action>
netlift_error* catch_errors(const Action& action) noexcept {
  try {
    // Only for this call, since C++ code in the same process may use the library too.
    const OptionSpelling spelling(spell_as_call);
    action();
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

/// Returns the argument, and fails if it is null. `what` names it in the message.
template <class T>
T* non_null(T* pointer, const char* what) {
  require(pointer != nullptr, "NULL was given for ", what);
  return pointer;
}

/// The same for an array, which may be null if it is empty.
template <class T>
std::span<T> non_null(T* first, std::size_t count, const char* what) {
  return {count == 0 ? first : non_null(first, what), count};
}

/// Sets `*handle` to what `make` returns, or to null if that throws.
template <class Handle, class Make>
netlift_error* return_through(Handle** handle, const Make& make) noexcept {
  return catch_errors([&] {
    *non_null(handle, "the place of the result") = nullptr;
    *handle = make();
  });
}

/// A copy of the options, or the defaults for null.
template <class Options>
Options or_default(const Options* options) {
  return options == nullptr ? Options() : *options;
}

/// One of a handle's lists as an array and its length. A null handle has an empty list.
template <class Handle>
const netlift_tensor* tensor_list(const Handle* handle, std::vector<netlift_tensor> Handle::*list,
                                  std::size_t* count) {
  if (count != nullptr) *count = handle == nullptr ? 0 : (handle->*list).size();
  return handle == nullptr ? nullptr : (handle->*list).data();
}

/// The C++ session within a handle, which may not be null.
Session& session_of(netlift_session* session);

/// A result for the caller, valid for as long as the name and the tensor are.
netlift_tensor expose(const std::string& name, Tensor tensor);

/// Fails if the rank is out of range.
std::span<const std::int64_t> checked_shape(const std::int64_t* sizes, std::int32_t rank);

/// Between DType and the constants such as NETLIFT_FLOAT32. An unknown code fails.
std::int32_t code_of(DType dtype);
DType dtype_from_code(std::int32_t code);

}  // namespace netlift::c
