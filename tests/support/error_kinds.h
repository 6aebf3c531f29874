#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string_view>

#include "netlift/error.h"

namespace netlift::test {

/// The name of the kind of Error that `action` throws.
inline std::string_view kind_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return name_of(error.kind());
  }
  return "(nothing was thrown)";
}

}  // namespace netlift::test

/// Expects `statement` to throw an Error of this kind.
#define EXPECT_KIND(statement, kind) \
  EXPECT_EQ(::netlift::test::kind_of([&] { statement; }), name_of(kind))
