// The fuzz targets for the readers. An input's slot is "FIXTURE FILE": the fixture is loaded with
// that one file replaced.
#include <map>
#include <utility>

#include "base/fail.h"
#include "base/host.h"
#include "fuzz/exercise.h"
#include "fuzz/target.h"
#include "read/keras/config/container.h"
#include "support/cases.h"
#include "support/scratch.h"

namespace netlift::fuzz {
namespace {

namespace fs = std::filesystem;

// The FILE of a Keras architecture that was extracted from its HDF5 file or archive.
constexpr std::string_view bare_architecture = "architecture";

struct Fixture {
  explicit Fixture(const std::string& name)
      : folder(fs::path(NETLIFT_FIXTURES) / name), known(test::read_case(name)) {
    for (const fs::path& path : fs::recursive_directory_iterator(folder)) {
      if (fs::is_regular_file(path) && path.extension() != ".npy" &&
          path.filename() != "case.json") {
        contents[name_of(path)] = test::content_of(path);
      }
    }
  }

  std::string name_of(const fs::path& path) const { return path.lexically_relative(folder); }

  fs::path folder;
  test::Case known;
  std::map<std::string, std::string> contents;
};

const Fixture& fixture_named(const std::string& name) {
  static std::map<std::string, Fixture> fixtures;
  return fixtures.try_emplace(name, name).first->second;
}

void run_reader(const Input& input) {
  const std::size_t space = input.slot.find(' ');
  const Fixture& fixture = fixture_named(input.slot.substr(0, space));
  const std::string replaced = input.slot.substr(space + 1);

  LoadOptions options = fixture.known.options;
  options.limits = small_limits;
  options.random_weights_seed = 0;
  const fs::path weights = std::exchange(options.weights, {});
  ModelFiles files{.model = replaced};
  if (replaced != bare_architecture) {
    files.model = fixture.name_of(fixture.known.model);
    if (!weights.empty()) files.weights = fixture.name_of(weights);
    for (const auto& [name, content] : fixture.contents) {
      files.contents[name] = {std::as_bytes(std::span(content))};
    }
  }
  files.contents[replaced] = {std::as_bytes(std::span(input.content))};
  exercise(Model::from_files(files, options), fixture.known.calls[0].inputs);
}

std::vector<Input> files_of(const std::string& format) {
  std::vector<Input> seeds;
  for (const std::string& name : test::case_names()) {
    if (!name.starts_with(format)) continue;
    for (const auto& [file, content] : fixture_named(name).contents) {
      seeds.push_back({text(name, ' ', file), content});
    }
  }
  return seeds;
}

bool needs_libhdf5(const Input& input) {
  return input.content.starts_with("\x89HDF") || input.content.starts_with("PK");
}

std::vector<Input> architectures() {
  std::vector<Input> seeds;
  for (Input& seed : files_of("keras")) {
    if (needs_libhdf5(seed)) {
      const files::MemoryFiles memory{
          {"file", files::FileRange(FileContent{std::as_bytes(std::span(seed.content))})}};
      const keras::Container file = keras::open_container({"file", memory});
      if (file.config.empty()) continue;
      seed = {text(seed.slot.substr(0, seed.slot.find(' ') + 1), bare_architecture),
              text(R"({"keras_version": ")", file.keras_version, "\", ", file.config.substr(1))};
    }
    seeds.push_back(seed);
  }
  return seeds;
}

}  // namespace

Target reader_target(const std::string& format) {
  return {[format] { return files_of(format); }, run_reader};
}

Target keras_target() { return {architectures, run_reader}; }

// libhdf5's own crashes and hangs would end the fuzzing, so a Host makes it run in a child process.
Target hdf5_target() {
  const auto seeds = [] {
    std::vector<Input> all = files_of("keras");
    std::erase_if(all, [](const Input& seed) {
      return !needs_libhdf5(seed) || seed.slot.find("sequential") == std::string::npos;
    });
    return all;
  };
  return {seeds, [](const Input& input) {
            const Host host;
            run_reader(input);
          }};
}

}  // namespace netlift::fuzz
