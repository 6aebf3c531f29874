#include "tools/latency/key.h"

#include "base/fail.h"
#include "tools/latency/words.h"

namespace netlift::latency {
namespace {

std::vector<runtime::Size> parse_sizes(std::string_view list) {
  std::vector<runtime::Size> sizes;
  for (const std::string_view size : split(list, " ")) {
    const std::vector<std::string_view> parts = split(size, "=");
    require(parts.size() == 2, "expected NAME=NUMBER, but found \"", size, "\"");
    const std::optional<runtime::Extent> extent = runtime::extent_named(parts[0]);
    if (!extent) fail("there is no size named \"", parts[0], "\"");
    sizes.push_back({*extent, whole_number(parts[1])});
  }
  return sizes;
}

// The reverse of `runtime::title_of`.
runtime::Description parse_title(std::string_view title) {
  const std::vector<std::string_view> parts = split(title, "+");
  require(!parts.empty(), "a kernel has no name");
  std::string_view name = parts[0];
  runtime::Description description{.functions = {parts.begin() + 1, parts.end()}};
  const std::size_t last_space = name.rfind(' ');
  if (name.starts_with("reference ")) {
    description.op = name.substr(last_space + 1);
    name = name.substr(0, last_space);
  } else if (last_space != name.npos &&
             name.find_first_not_of("x0123456789", last_space + 1) == name.npos) {
    for (const std::string_view size : split(name.substr(last_space + 1), "x")) {
      description.window.push_back(whole_number(size));
    }
    name = name.substr(0, last_space);
  }
  // A chain's title is only its functions.
  description.kernel = runtime::kernel_named(name).value_or(runtime::Kernel::chain);
  if (description.kernel == runtime::Kernel::chain)
    description.functions.emplace(description.functions.begin(), name);
  return description;
}

}  // namespace

Key Key::parse(std::string_view line) {
  Key key;
  bool has_ended = false;
  for (const std::string_view part : split(line, ";")) {
    const std::vector<std::string_view> sides = split(part, ":");
    require(sides.size() == 2, "expected a kernel's name and its sizes, but found \"", part, "\"");
    has_ended = sides[0] == "memory";
    if (!has_ended) key.kernels.push_back(parse_title(sides[0]));
    (has_ended ? key.memory : key.kernels.back().sizes) = parse_sizes(sides[1]);
  }
  require(has_ended && !key.kernels.empty(), "the key does not end in its use of memory");
  return key;
}

bool Key::is_opaque() const { return size_among(kernels[0].sizes, runtime::Extent::opaque) != 0; }

std::string to_string(const Key& key) {
  std::string line;
  const auto add = [&](const std::string& title, std::span<const runtime::Size> sizes) {
    line += text(line.empty() ? "" : "; ", title, ":");
    for (const auto& [extent, value] : sizes) line += text(" ", extent, "=", value);
  };
  for (const runtime::Description& kernel : key.kernels) add(title_of(kernel), kernel.sizes);
  add("memory", key.memory);
  return line;
}

}  // namespace netlift::latency
