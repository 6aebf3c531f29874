#include "ops/random.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <span>

#include "ops/rules.h"

namespace netlift::ops {
namespace {

thread_local RandomGenerator* generator_in_use = nullptr;

// The finaliser of SplitMix64. It keeps seed 1 of stream 2 apart from seed 2 of stream 1.
std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

using RandomBlock = std::array<std::uint32_t, 4>;

std::uint32_t low_word(std::uint64_t bits) { return static_cast<std::uint32_t>(bits); }
std::uint32_t high_word(std::uint64_t bits) { return low_word(bits >> 32); }

// The constants are those of Salmon et al., "Parallel random numbers: as easy as 1, 2, 3".
RandomBlock philox(std::uint64_t key, std::uint64_t run, std::uint64_t block) {
  RandomBlock words{low_word(block), high_word(block), low_word(run), high_word(run)};
  std::array keys{low_word(key), high_word(key)};
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2];
    words = {high_word(second) ^ words[1] ^ keys[0], low_word(second),
             high_word(first) ^ words[3] ^ keys[1], low_word(first)};
    keys = {keys[0] + 0x9E3779B9, keys[1] + 0xBB67AE85};
  }
  return words;
}

template <class T>
using BlockOfNumbers = std::array<T, sizeof(RandomBlock) / sizeof(T)>;

// Each number takes as many bits as its type holds exactly, so that none can round up to 1.
template <class T>
BlockOfNumbers<T> uniform_numbers(const RandomBlock& words) {
  BlockOfNumbers<T> numbers;
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    if constexpr (std::same_as<T, float>) {
      numbers[index] = static_cast<float>(words[index] >> 8) * 0x1p-24F;
    } else {
      const std::uint64_t bits = std::uint64_t{words[2 * index]} << 32 | words[2 * index + 1];
      numbers[index] = static_cast<double>(bits >> 11) * 0x1p-53;
    }
  }
  return numbers;
}

// The Box-Muller transform turns two uniform numbers into two independent normal ones.
template <class T>
void make_normal(T& first, T& second) {
  const T radius = std::sqrt(-2 * std::log(1 - first));
  const T angle = 2 * std::numbers::pi_v<T> * second;
  first = radius * std::cos(angle);
  second = radius * std::sin(angle);
}

template <class T>
void fill_randomly(std::span<T> result, Random::Distribution distribution, std::uint64_t key,
                   std::uint64_t run, std::uint64_t block) {
  for (; !result.empty(); ++block) {
    BlockOfNumbers<T> numbers = uniform_numbers<T>(philox(key, run, block));
    if (distribution == Random::Distribution::normal) {
      for (std::size_t index = 0; index < numbers.size(); index += 2) {
        make_normal(numbers[index], numbers[index + 1]);
      }
    }
    const std::size_t count = std::min(numbers.size(), result.size());
    std::copy_n(numbers.begin(), count, result.begin());
    result = result.subspan(count);
  }
}

}  // namespace

std::vector<DType> Random::dtypes(Facts in) const {
  require_integers(in[0], "sizes");
  require(dtype == DType::float32 || dtype == DType::float64, "cannot draw numbers of ", dtype);
  return {dtype};
}

std::vector<Shape> Random::shapes(Facts in) const {
  return {in[0].shape.is_fixed() ? Shape(in[0].dims()) : Shape::unranked()};
}

void Random::run(Inputs /*in*/, Outputs out) const {
  // Tools that only time a graph run it outside any session.
  RandomGenerator fallback(0);
  RandomGenerator& generator = generator_in_use != nullptr ? *generator_in_use : fallback;
  const std::size_t blocks =
      (out[0].bytes().size() + sizeof(RandomBlock) - 1) / sizeof(RandomBlock);
  const std::uint64_t first = generator.take_blocks(stream, blocks);
  const std::uint64_t key = generator.key_for(*this);
  if (dtype == DType::float32) {
    fill_randomly(out[0].values<float>(), distribution, key, generator.run_, first);
  } else {
    fill_randomly(out[0].values<double>(), distribution, key, generator.run_, first);
  }
}

const Node* find_random_node(const Graph& graph) {
  const std::vector<int> uses = count_uses(graph);
  for (const Node& node : graph.nodes()) {
    if (!is_live(node, uses)) continue;
    if (node.op.as<Random>() != nullptr) return &node;
    for (const Subgraph& subgraph : node.op.subgraphs()) {
      if (const Node* found = find_random_node(*subgraph)) return found;
    }
  }
  return nullptr;
}

RandomGenerator::Run::Run(RandomGenerator& generator)
    : outer_(std::exchange(generator_in_use, &generator)) {
  ++generator.run_;
  generator.blocks_taken_.clear();
}

RandomGenerator::Run::~Run() { generator_in_use = outer_; }

void RandomGenerator::reset() {
  run_ = 0;
  system_seed_.reset();
}

std::uint64_t RandomGenerator::key_for(const Random& node) {
  if (node.seed) return scrambled(seed_.value_or(0)) ^ scrambled(~*node.seed);
  if (!seed_ && !system_seed_) {
    std::random_device device;
    system_seed_ = std::uniform_int_distribution<std::uint64_t>()(device);
  }
  return scrambled(seed_.value_or(system_seed_.value_or(0))) ^ node.stream;
}

std::uint64_t RandomGenerator::take_blocks(std::uint64_t stream, std::uint64_t count) {
  for (auto& [known, taken] : blocks_taken_) {
    if (known == stream) return std::exchange(taken, taken + count);
  }
  blocks_taken_.emplace_back(stream, count);
  return 0;
}

}  // namespace netlift::ops
