#include "api/c/boundary.h"

#include <array>
#include <map>
#include <new>

#include "base/error_context.h"
#include "netlift/netlift.h"

struct netlift_error {
  netlift::Error cause;
};

namespace netlift::c {
namespace {

// Made in advance, to be returned when there is no memory left to make an error.
netlift_error out_of_memory{Error("out of memory", ErrorKind::limit)};

// In the order of their constants in netlift/c.h, which start at 1.
constexpr std::array dtypes_by_code{
    DType::float32, DType::float16, DType::bfloat16, DType::float64, DType::complex64,
    DType::int8,    DType::int16,   DType::int32,    DType::int64,   DType::uint8,
    DType::uint16,  DType::uint32,  DType::uint64,   DType::boolean};

Error current_exception() {
  try {
    throw;
  } catch (const std::exception& exception) {
    return as_error(exception);
  } catch (...) {
    return Error("an exception of an unknown type", ErrorKind::internal);
  }
}

}  // namespace

netlift_error* current_error() noexcept {
  try {
    return new netlift_error{current_exception()};
  } catch (const std::bad_alloc&) {
    return &out_of_memory;
  }
}

std::string spell_as_call(const OptionMention& mention) {
  // C makes an inner tensor an input by giving its shape, so "inputs" has that setter too.
  static const std::map<std::string_view, std::string_view> load_setters{
      {"weights", "set_weights"},
      {"signature", "set_signature"},
      {"keras_version", "set_keras_version"},
      {"keras_backend", "set_keras_backend"},
      {"precision", "set_precision"},
      {"shapes", "set_shape"},
      {"inputs", "set_shape"},
      {"limits", "set_limit"},
      {"outputs", "add_output"},
      {"replacements", "replace"}};
  const auto& [name, key, value] = mention;
  if (name == "source") return text("{.input = \"", key, "\", .path = \"", value, "\"}");
  const auto found = load_setters.find(name);
  if (found == load_setters.end()) {
    return text("netlift_predict_options_set(options, \"", name, "\", \"", key,
                key.empty() ? "" : "=", value.empty() ? "..." : value, "\")");
  }
  std::string call = text("netlift_options_", found->second);
  if (key.empty() && value.empty()) return call;

  call += key.empty() ? "(options, " : text("(options, \"", key, "\", ");
  if (value.empty() || found->second == "set_shape") return call + "...)";
  return name == "limits" ? text(call, value, ')') : text(call, '"', value, "\")");
}

std::span<const std::int64_t> checked_shape(const std::int64_t* sizes, std::int32_t rank) {
  require(rank >= 0 && rank <= std::int32_t{Tensor::max_rank}, "a tensor has 0 to ",
          Tensor::max_rank, " axes, not ", rank);
  return non_null(sizes, rank, "a shape");
}

netlift_tensor expose(const std::string& name, Tensor tensor) {
  return {name.c_str(), code_of(tensor.dtype()), tensor.rank(), tensor.shape().data(),
          tensor.bytes().data()};
}

std::int32_t code_of(DType dtype) {
  return static_cast<std::int32_t>(std::ranges::find(dtypes_by_code, dtype) -
                                   dtypes_by_code.begin() + 1);
}

DType dtype_from_code(std::int32_t code) {
  require(code >= 1 && code <= std::ssize(dtypes_by_code), "no dtype has the number ", code);
  return dtypes_by_code[code - 1];
}

}  // namespace netlift::c

const char* netlift_version() { return netlift::version().data(); }

const char* netlift_error_message(const netlift_error* error) {
  return error == nullptr ? "" : error->cause.what();
}

int32_t netlift_error_kind(const netlift_error* error) {
  // The constants are in the order of ErrorKind.
  return error == nullptr ? NETLIFT_OK
                          : NETLIFT_ERROR_BAD_MODEL + static_cast<int>(error->cause.kind());
}

void netlift_error_free(netlift_error* error) {
  if (error != &netlift::c::out_of_memory) delete error;
}
