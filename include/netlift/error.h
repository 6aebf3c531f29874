#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "netlift/export.h"

namespace netlift {

/// What went wrong, for a program that must decide what to do about it.
enum class ErrorKind : std::uint8_t {
  /// The file is damaged, contradicts itself, lacks a part, or is no model.
  bad_model,
  /// The model is sound, but netlift cannot give its framework's answer for it.
  unsupported,
  /// The caller's data, option or argument does not suit the model or the call.
  bad_input,
  /// The work is past one of the Limits, or memory ran out.
  limit,
  /// A file or a database could not be found, read or written.
  io,
  /// A fault in netlift itself.
  internal,
};

/// The kind's name as it is written above, such as "bad_model".
NETLIFT_API std::string_view name_of(ErrorKind kind);

/// Every refusal: a model, an input or a request that netlift cannot answer correctly.
/// `what()` names the cause in the file's own terms.
class NETLIFT_API Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, ErrorKind kind = ErrorKind::bad_input)
      : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace netlift
