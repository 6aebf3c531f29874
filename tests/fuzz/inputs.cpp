#include <algorithm>

#include "base/budget.h"
#include "fuzz/target.h"
#include "io/load.h"
#include "io/pictures/input.h"
#include "support/scratch.h"

namespace netlift::fuzz {
namespace {

std::vector<Input> input_seeds() {
  std::vector<Input> seeds;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(NETLIFT_SAMPLES)) {
    seeds.push_back({path.filename(), test::content_of(path)});
  }
  std::ranges::sort(seeds, {}, &Input::slot);
  for (const char* content :
       {"[[1, 2.5], [true, -3e2]]", R"({"a": [[1], [2]], "b": 3})", "1 2\n3 4\n",
        "id,a,\"b \"\"c\"\"\"\r\nx,1,\"1,234.5\"\r\n\r\ny,-2e3,true\r\n",
        "\xEF\xBB\xBFTitle;;\n;;\na;b;\n1,5;1.234,5;\n2;3;\n", "\t0\t1\n0\t1.5\t2\n1\t3\t4\n"}) {
    seeds.push_back({"text", content});
  }
  return seeds;
}

void read_rows(io::TableReader& table) {
  while (table.next()) {
    for (std::size_t column = 0; column < table.names().size(); ++column) {
      attempt([&] { table.number(column); });
      attempt([&] { table.integer(column); });
    }
  }
}

void run_input(const Input& input) {
  static const test::Scratch scratch;
  const Budget budget(small_limits);
  const io::Content content = io::load(scratch.write("input", input.content));
  if (const auto* table = std::get_if<std::shared_ptr<io::TableReader>>(&content)) {
    read_rows(**table);
  } else if (const auto* picture = std::get_if<io::Picture>(&content)) {
    const TensorInfo wanted{"x", DType::float32, std::vector<std::int64_t>{1, 5, 4, 3}};
    const auto filter = static_cast<Resampling>(input.content.size() % 4);
    io::picture_to_input(*picture, wanted, {}, filter);
  }
}

}  // namespace

Target inputs_target() { return {input_seeds, run_input}; }

}  // namespace netlift::fuzz
