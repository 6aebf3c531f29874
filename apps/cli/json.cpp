#include "cli/json.h"

#include <cstdio>

namespace netlift::cli {

Json Json::object(const Members& members) {
  std::string body;
  for (const auto& [key, value] : members) {
    body += text(body.empty() ? "" : ", ", io::json_string(key), ": ", value.text_);
  }
  return verbatim(text('{', body, '}'));
}

Json Json::verbatim(std::string json) {
  Json value;
  value.text_ = std::move(json);
  return value;
}

void Json::print() const { std::puts(text_.c_str()); }

}  // namespace netlift::cli
