#pragma once

#include <gtest/gtest.h>

#include "backends/cpu/kernels/target.h"

namespace netlift::test {

/// Calls `check` with the kernels running on each instruction set that this machine has.
template <class Check>
void on_each_instruction_set(Check check) {
  struct Restore {
    ~Restore() { kernels::use_instruction_set(""); }
  } restore;
  for (const std::string& name : kernels::instruction_sets()) {
    SCOPED_TRACE(name);
    kernels::use_instruction_set(name);
    ASSERT_EQ(kernels::host_target(1).name, name);
    check();
  }
}

}  // namespace netlift::test
