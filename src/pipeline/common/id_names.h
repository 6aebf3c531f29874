#pragma once

#include <string_view>

namespace netlift::pipeline {

/// True if a column of this name tells rows apart, and is no measurement: "id", "CustomerID",
/// "order_no", "index", or what pandas and R call an index.
bool is_id_name(std::string_view name);

}  // namespace netlift::pipeline
