#pragma once

#include "netlift/netlift.h"
#include "support/scratch.h"
#include "support/tensors.h"

namespace netlift::test {

inline LatencyTable table_from(const std::string& content) {
  const Scratch scratch;
  return LatencyTable::load(scratch.write("table", content));
}

/// A real calibration in format 1, cut to its dense layers. Every later netlift must read it.
inline std::string stored_table() { return content_of(NETLIFT_FIXTURES "/latency-table-1.txt"); }

}  // namespace netlift::test
