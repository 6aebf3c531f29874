#pragma once

#include <cstdint>
#include <functional>

namespace netlift::test {

/// Counts the calls of operator new, on any thread, while `action` runs.
std::int64_t allocations_in(const std::function<void()>& action);

}  // namespace netlift::test
