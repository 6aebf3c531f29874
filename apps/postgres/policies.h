#pragma once

#include "postgres/server.h"

namespace netlift::postgres {

/// What the row security policies behind a query read, other than tables and the role.
///
/// A statement can change a setting between two rows, and the server gives no notice of it.
/// Querying the tables again for each row would cost many times what scoring a row does, so the
/// settings are watched instead.
class PolicyDependencies {
 public:
  /// For a query that row security does not touch.
  PolicyDependencies() = default;
  /// Notes the settings as they are now. The plan must just have been run. If the planner might
  /// fold a setting's value into it, it is planned again for each run from now on.
  explicit PolicyDependencies(SPIPlanPtr plan);

  /// False if a setting has changed. Always false if a policy calls a function that might read
  /// anything, such as a volatile one or a user's own.
  bool are_unchanged() const;

 private:
  struct Setting {
    std::string name;
    std::optional<std::string> value;
  };

  std::vector<Setting> settings_;
  bool are_known_ = true;
};

}  // namespace netlift::postgres
