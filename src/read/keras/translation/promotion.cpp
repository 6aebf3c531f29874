#include "read/keras/translation/promotion.h"

#include <utility>

namespace netlift::keras {

int number_kind(DType dtype) {
  return dtype == DType::boolean ? 0 : is_integer(dtype) ? 1 : is_float(dtype) ? 2 : 3;
}

DType promote_dtypes(DType a, DType b) {
  if (a == b) return a;
  if (number_kind(a) != number_kind(b)) return number_kind(a) > number_kind(b) ? a : b;
  if (is_16_bit_float(a) && is_16_bit_float(b)) return DType::float32;
  if (is_unsigned(a) == is_unsigned(b)) return size_of(a) > size_of(b) ? a : b;
  const auto [with_sign, without] = is_unsigned(a) ? std::pair(b, a) : std::pair(a, b);
  if (size_of(with_sign) > size_of(without)) return with_sign;
  return without == DType::uint8    ? DType::int16
         : without == DType::uint16 ? DType::int32
         : without == DType::uint32 ? DType::int64
                                    : DType::float32;
}

}  // namespace netlift::keras
