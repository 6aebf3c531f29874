#pragma once

#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/fail.h"
#include "netlift/c.h"
#include "netlift/model.h"

// What the C functions share.

struct netlift_model {
  explicit netlift_model(const netlift::Model& loaded);

  netlift::Model model;
  std::vector<netlift_tensor> inputs;
  std::vector<netlift_tensor> outputs;
  mutable std::mutex json_mutex;
  mutable std::string json;
};

namespace netlift::c {

/// The exception that is being handled, as an error for C.
netlift_error* current_error() noexcept;

/// Calls `action`, and lets no exception out.
template <class Action>
netlift_error* guarded(const Action& action) noexcept {
  try {
    action();
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

/// An argument that may not be null.
template <class T>
T* given(T* pointer, const char* what) {
  require(pointer != nullptr, "NULL was given for ", what);
  return pointer;
}

/// A list, which may be null only if it is empty.
template <class T>
std::span<T> given(T* first, std::size_t count, const char* what) {
  return {count == 0 ? first : given(first, what), count};
}

/// Sets `*handle` to what `make` returns, or else to null.
template <class Handle, class Make>
netlift_error* making(Handle** handle, const Make& make) noexcept {
  return guarded([&] {
    *given(handle, "the place of the result") = nullptr;
    *handle = make();
  });
}

/// Fails on a rank that no tensor has.
std::span<const std::int64_t> given_shape(const std::int64_t* sizes, std::int32_t rank);

std::int32_t code_of(DType dtype);
/// Fails on a number that is no element type's.
DType dtype_coded(std::int32_t code);

}  // namespace netlift::c
