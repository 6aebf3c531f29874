// libFuzzer's entry points. libFuzzer ignores flags that start with two dashes, so ours do.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>

#include "base/fail.h"
#include "fuzz/mutator.h"
#include "fuzz/target.h"

namespace netlift::fuzz {
namespace {

Target chosen;
std::optional<Mutator> mutator;
Input current;

Input input_of(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const std::size_t end = bytes.find('\n');
  if (end == bytes.npos) return {};
  return {std::string(bytes.substr(0, end)), std::string(bytes.substr(end + 1))};
}

std::string bytes_of(const Input& input) { return text(input.slot, '\n', input.content); }

std::string flag_value(std::span<char*> words, std::string_view flag) {
  for (const std::string_view word : words) {
    if (word.starts_with(flag)) return std::string(word.substr(flag.size()));
  }
  return {};
}

void start(std::span<char*> words) {
  const std::map<std::string, Target> targets{
      {"keras", keras_target()},           {"hdf5", hdf5_target()},
      {"onnx", reader_target("onnx")},     {"tensorflow", reader_target("tensorflow")},
      {"paddle", reader_target("paddle")}, {"caffe2", reader_target("caffe2")},
      {"expression", expression_target()}, {"inputs", inputs_target()},
      {"address", address_target()}};
  const auto found = targets.find(flag_value(words, "--target="));
  require(found != targets.end(), "give a --target= that tests/fuzz/main.cpp lists");
  chosen = found->second;
  const std::vector<Input> seeds = chosen.seeds();
  mutator.emplace(seeds);
  const std::filesystem::path folder = flag_value(words, "--seeds=");
  for (std::size_t index = 0; index < seeds.size() && !folder.empty(); ++index) {
    std::ofstream(folder / text("seed-", index), std::ios::binary) << bytes_of(seeds[index]);
  }
}

}  // namespace

void attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    for (const char* word : {"::_M_", "::at", "std::", "basic_string", "bad optional"}) {
      // A message may quote the input, into which libFuzzer copies words that it saw compared.
      if (message.find(word) == message.npos || current.content.find(word) != message.npos)
        continue;
      std::fprintf(stderr, "a refusal that names no cause: %s\n", error.what());
      std::abort();
    }
  }
}

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
  start({*words, static_cast<std::size_t>(*count)});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  current = input_of(data, size);
  if (!current.slot.empty()) attempt([] { chosen.run(current); });
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t max_size, unsigned seed) {
  Input input = input_of(data, size);
  input.content = mutator->mutated(std::move(input.content), seed);
  const std::string bytes = bytes_of(input).substr(0, max_size);
  std::ranges::copy(bytes, data);
  return bytes.size();
}
// NOLINTEND(readability-identifier-naming)

}  // namespace netlift::fuzz
