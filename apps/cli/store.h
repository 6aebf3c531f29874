#pragma once

#include <string>

#include "cli/commands.h"

namespace netlift::cli {

/// What the `store` commands take besides a Request.
struct StoreRequest {
  std::string name;
  std::string description;
  std::string save;
};

Status store_add(const Request& request, const StoreRequest& options);
Status store_list(const Request& request, const StoreRequest& options);
Status store_get(const Request& request, const StoreRequest& options);
Status store_remove(const Request& request, const StoreRequest& options);

}  // namespace netlift::cli
