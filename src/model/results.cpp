#include "netlift/results.h"

#include "base/fail.h"
#include "base/text/suggestion.h"

namespace netlift {

const Tensor& Results::operator[](std::size_t index) const {
  require(index < size(), "there is no output ", index, " among ", size());
  return (*outputs_)[index].tensor;
}

const Tensor& Results::operator[](std::string_view name) const {
  for (const NamedTensor& output : *this) {
    if (output.name == name) return output.tensor;
  }
  std::vector<std::string> names;
  for (const NamedTensor& output : *this) names.push_back(output.name);
  fail("there is no output named \"", name, "\"", suggestion(name, names));
}

}  // namespace netlift
