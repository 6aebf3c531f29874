#include "tools/latency/work.h"

#include <algorithm>
#include <cmath>

#include "backends/cpu/kernels/product.h"
#include "backends/cpu/kernels/recurrence.h"
#include "base/fail.h"
#include "tools/latency/words.h"

namespace netlift::latency {
namespace {

double pieces(double amount, double size) { return std::ceil(amount / size); }

// Rises from 0 to 1 as `size` grows from `low` to `high` by ratios.
double ramp(double size, double low, double high) {
  return size <= low ? 0 : std::min(1.0, std::log(size / low) / std::log(high / low));
}

struct ProductSize {
  double count;
  double rows;
  double depth;
  double columns;
  double runs = 1;
};

// What is read and computed between two uses of a weight.
struct Interval {
  double bytes;
  double multiply_adds = 0;
};

class Counter {
 public:
  Counter(const Key& key, const kernels::Target& target)
      : key_(key), target_(target), lanes_(target.lanes) {}

  Work count() && {
    for (const Kernel& kernel : key_.kernels) {
      if (kernel["opaque"] != 0) return {};
      count_kernel(kernel);
    }
    count_traffic();
    share_among_threads();
    return std::move(work_);
  }

 private:
  void add(const std::string& kind, double amount) {
    if (amount > 0) work_[kind] += amount;
  }

  double vectors(double floats) const { return pieces(floats, lanes_); }

  // Returns the cycles that the multiply-adds take at best.
  double count_product(const ProductSize& size) {
    const auto [count, rows, depth, columns, runs] = size;
    const double panels = pieces(columns, kernels::panel_width);
    const double across = lanes_ == 8 ? vectors(columns) : vectors(panels * kernels::panel_width);
    const double multiplies = count * rows * depth * across;
    add("product calls", count);
    add(rows == 1 ? "lone ragged rows" : "ragged rows",
        std::fmod(columns, lanes_) == 0 ? 0 : count * rows);
    if (rows == 1) {
      const double tiles = pieces(across, lanes_ == 16 ? 4 : 8);
      add("lone multiply-adds", multiplies);
      add("lone rounds", count * tiles * depth);
      add("lone tiles", count * tiles);
      return multiplies / 2;
    }
    const double strips = lanes_ == 16 ? pieces(panels, 4)
                          : lanes_ == 8 && rows <= 3
                              ? pieces(panels, 2)
                              : std::max(1.0, std::floor(across * lanes_ / 16));
    const double tiles = count * pieces(rows, kernels::Product::tile_rows) * strips;
    add("multiply-adds", multiplies);
    // With fewer than eight sums in a tile, each waits for its last result.
    add("waits for sums", 8 * tiles * depth - multiplies);
    add("tile rounds", tiles * depth);
    add("tile passes", tiles * pieces(depth, kernels::Product::pass_depth));
    add("tile runs", tiles * runs);
    add("strips", count * strips * std::max(1.0, key_.memory["bands"]));
    add("product rows", count * rows);
    add("product outputs", count * rows * across);
    return multiplies / 2;
  }

  // Weights come from the cache that holds all that is read between two of their uses. A tile
  // fetches while it multiplies, so what counts there is mostly the excess over its arithmetic.
  void count_fetching(double bytes, double rows, double cycles, const Interval& between_uses) {
    const auto past = [&](double low, double high) { return ramp(between_uses.bytes, low, high); };
    const auto add_level = [&](const std::string& level, double share) {
      if (rows == 1) return add(text("lone weights past ", level), share * bytes);
      add(text("weights past ", level), share * bytes);
      for (const int rate : {4, 12}) {
        add(text("weights past ", level, " at over ", rate, " a cycle"),
            share * (bytes - rate * cycles));
      }
    };
    const auto l1 = static_cast<double>(target_.l1_bytes);
    add_level("L1", past(l1 / 1.5, l1 * 1.5));
    add_level("L2", past_l2(between_uses.bytes));
    // The share of L3 that a process really gets is known only by trying.
    for (const int megabytes : {3, 6, 12, 24, 48}) {
      add_level(text(megabytes, " MB"), past(megabytes * 1e6, megabytes * 2e6));
    }
    // Other programs share L3, and take it over while a slow model is busy elsewhere.
    const double in_l3 = past_l2(between_uses.bytes) - past(12e6, 96e6);
    for (const int millions : {10, 50}) {
      add_level(text(millions, " million multiply-adds"),
                in_l3 * ramp(between_uses.multiply_adds, millions * 1e6, millions * 5e6));
    }
  }

  Interval whole_run() const {
    return {1024 * key_.memory["model_kb"], 1e6 * key_.memory["model_mmacs"]};
  }

  void count_weighted_product(const Kernel& kernel, const ProductSize& size) {
    const double cycles = count_product(size);
    const double packed = size.count * size.depth * pieces(size.columns, kernels::panel_width);
    if (kernel["weights"] == 0) return add("packed rows", packed);
    count_fetching(kernel["weights"], size.rows, cycles, whole_run());
    if (kernel["weights"] < packed * kernels::panel_width * 3)
      add("widenings", cycles / std::min(6.0, size.rows));
  }

  void count_winograd(const Kernel& kernel) {
    const double points = std::pow(kernel["side"] + 2, 2);
    const double blocks = kernel["blocks"];
    const ProductSize size{points * blocks, pieces(kernel["patches"], blocks), kernel["channels"],
                           kernel["filters"]};
    const double cycles = count_product(size) / blocks;
    count_fetching(kernel["weights"], size.rows, cycles, whole_run());
    count_fetching(kernel["weights"] * (blocks - 1), size.rows, cycles * (blocks - 1),
                   {kernel["weights"]});
    const double transformed = kernel["patches"] * points;
    const double both = vectors(size.depth) + vectors(size.columns);
    const double block_bytes = points * size.rows * both * lanes_ * sizeof(float);
    add("winograd points", transformed);
    add(text("winograd inputs of side ", kernel["side"]), transformed * vectors(size.depth));
    add(text("winograd outputs of side ", kernel["side"]), transformed * vectors(size.columns));
    add("winograd vectors past L2", transformed * both * past_l2(block_bytes));
  }

  void count_depthwise(const Kernel& kernel) {
    const double width = kernel["width"];
    const double blocks = kernel["lines"] * pieces(width, 8);
    const double pixels = kernel["lines"] * std::min(pieces(width, 7) * 7, pieces(width, 8) * 8);
    const double channels = vectors(kernel["channels"]);
    const double across = kernel["across"];
    const double stride = kernel["stride"];
    const bool is_unrolled =
        kernel["dilation"] == 1 && stride <= 2 && (across == 3 || across == 5 || across == 7);
    const double height = kernel["taps"] / across;
    const double span = is_unrolled ? 7 * stride + across : 8 * across;
    // Rows of the window that lie on padding are skipped. The image is taken to be square.
    const double real_rows = std::max(1.0, height - (height * height - 1) / (4 * width * stride));
    const double loads = blocks * real_rows * span;
    const double pixel_bytes = kernel["channels"] * sizeof(float);
    const auto l1 = static_cast<double>(target_.l1_bytes);
    add("depthwise multiply-adds", pixels * channels * real_rows * across);
    // Each sum of a wide row waits for its last result.
    add("depthwise waits", pixels * channels * real_rows * (across - 3));
    add("depthwise loads", loads * channels);
    add("depthwise loads past L1",
        loads * channels * ramp(height * width * stride * pixel_bytes, l1 / 2, l1 * 2));
    add("depthwise loads past L2",
        loads * channels * past_l2(height * width * stride * pixel_bytes));
    add("depthwise addresses", loads);
    add("depthwise ragged loads", std::fmod(kernel["channels"], lanes_) == 0 ? 0 : loads);
    add("depthwise outputs", pixels * channels);
    add("depthwise lines", kernel["lines"]);
    if (kernel["multiplier"] > 1)
      add("repeated inputs", key_.memory["reads"] * kernel["multiplier"]);
  }

  void count_recurrence(const Kernel& kernel, const std::string& cell) {
    const double gates = cell == "lstm" ? 4 : cell == "simple rnn" ? 1 : 3;
    const double time = kernel["time"];
    const double rows = kernel["lines"] * kernel["width"];
    const double units = kernel["channels"];
    const double cycles = count_product({gates * time, rows, kernel["taps"] * units, units}) / time;
    count_fetching(kernel["weights"], rows, cycles, whole_run());
    count_fetching(kernel["weights"] * (time - 1), rows, cycles * (time - 1), {kernel["weights"]});
    add(cell + " steps", time);
    add(cell + " rows", time * rows);
    add(cell + " vectors", time * rows * vectors(units));
    serial_parts_ = time;
  }

  void count_along_axis(const Kernel& kernel, const std::string& name) {
    const double inner = kernel["inner"];
    if (inner == 1) {
      add(name + " rows", kernel["outer"]);
      add(name + " row vectors", kernel["outer"] * vectors(kernel["length"]));
    } else {
      add(name + " columns", kernel["outer"] * vectors(inner));
      add(name + " column vectors", kernel["outer"] * kernel["length"] * vectors(inner));
    }
  }

  // Returns the floats that the functions fused into the kernel are applied to.
  double count_main(const Kernel& kernel, const std::string& name) {
    const double pixels = kernel["lines"] * kernel["width"];
    if (name == "dense" || name == "matmul") {
      count_weighted_product(kernel,
                             {kernel["batch"], kernel["rows"], kernel["depth"], kernel["columns"]});
      return kernel["batch"] * kernel["rows"] * kernel["columns"];
    }
    if (name == "conv" || name == "transposed conv") {
      const double groups = kernel["groups"];
      count_weighted_product(
          kernel, {groups, pixels, kernel["depth"], kernel["filters"] / groups, kernel["runs"]});
      add("padded floats", kernel["copied"]);
      add("padded floats past L2", kernel["copied"] * past_l2(kernel["copied"] * sizeof(float)));
      return pixels * kernel["filters"];
    }
    if (name == "winograd conv") {
      count_winograd(kernel);
      return pixels * kernel["filters"];
    }
    if (name == "depthwise") {
      count_depthwise(kernel);
      return pixels * kernel["channels"];
    }
    if (kernel["time"] != 0) {
      count_recurrence(kernel, name);
    } else if (name.ends_with("pool")) {
      add(name + " pixels", pixels);
      add(name + " outputs", pixels * vectors(kernel["channels"]));
      add(name + " vectors", pixels * kernel["taps"] * vectors(kernel["channels"]));
    } else if (kernel["length"] != 0) {
      count_along_axis(kernel, name.ends_with("softmax")         ? "softmax"
                               : name == "sum" || name == "mean" ? "sum"
                                                                 : "extreme");
    } else {
      count_moving(kernel, name);
    }
    return 0;
  }

  void count_moving(const Kernel& kernel, const std::string& name) {
    if (name == "normalize") {
      const std::string kind = kernel["rows"] == 1 ? "layer normalisation" : "group normalisation";
      add(kind + " groups", kernel["outer"] * kernel["groups"]);
      add(kind + " vectors",
          kernel["outer"] * kernel["rows"] * vectors(kernel["groups"] * kernel["width"]));
    } else if (name == "transpose") {
      const double rows = kernel["planes"] * kernel["rows"];
      const bool is_narrow = std::min(kernel["rows"], kernel["columns"]) < 4;
      add("transposed planes", kernel["planes"]);
      add("transposed rows", rows);
      add(kernel["step"] == 1 ? "copied floats"
          : is_narrow         ? "scattered floats"
                              : "transposed floats",
          rows * kernel["columns"]);
    } else if (name == "concat") {
      add("joined pieces", kernel["rows"] * kernel["parts"]);
      add("copied floats", kernel["rows"] * kernel["columns"]);
    } else {
      add(name + " calls", 1);
      for (const char* size : {"inputs", "outputs", "macs"})
        add(text(name, " ", size), kernel[size]);
      add(name + " taps", kernel["outputs"] * kernel["taps"]);
      if (kernel["last"] != 0) add(name + " rows", kernel["outputs"] / kernel["last"]);
    }
  }

  void count_kernel(const Kernel& kernel) {
    const std::vector<std::string_view> parts = split(kernel.name, "+");
    std::span<const std::string_view> functions = parts;
    double floats = kernel["elements"];
    if (floats != 0) {
      add("chain calls", 1);
      add("chain links", pieces(floats, 512) * static_cast<double>(parts.size()));
    } else if (!parts.empty()) {
      // Less the size of its window.
      const std::size_t end =
          kernel["taps"] != 0 ? parts[0].find_last_not_of(" x0123456789") + 1 : parts[0].size();
      floats = count_main(kernel, std::string(parts[0].substr(0, end)));
      functions = functions.subspan(1);
    }
    for (const std::string_view function : functions) {
      const bool is_in_registers = function == "bias" || function == "relu" || function == "clip";
      if (kernel["elements"] != 0 || !is_in_registers)
        add(text(function, " vectors"), vectors(floats));
    }
    if (key_.memory["bands"] != 0) add("floats in bands", floats);
    add("kernel calls", std::max(1.0, key_.memory["bands"]));
  }

  double past_l2(double bytes) const {
    const auto l2 = static_cast<double>(target_.l2_bytes);
    return ramp(bytes, l2 / 2, l2 * 2);
  }

  void count_traffic() {
    const double bytes = (key_.memory["reads"] + key_.memory["writes"]) * sizeof(float);
    for (const char* side : {"reads", "writes"}) {
      add(text(side, " past L2"), key_.memory[side] * past_l2(bytes));
      add(text(side, " past 6 MB"), key_.memory[side] * ramp(bytes, 6e6, 30e6));
    }
    add("lines of a cold start", ramp(whole_run().bytes, 2e5, 2e7));
  }

  // The pool gives a thread no less than a few microseconds.
  void share_among_threads() {
    if (target_.threads == 1 || key_.kernels[0].name.starts_with("reference")) return;
    const double floats = key_.memory["reads"] + key_.memory["writes"];
    double cycles = floats / 4;
    for (const auto& [kind, amount] : work_) {
      // The kernels reckon a cycle for each row of a panel, and a lone row as two.
      if (kind.ends_with("multiply-adds"))
        cycles += amount * lanes_ / kernels::panel_width * (kind.starts_with("lone") ? 2 : 1);
    }
    if (serial_parts_ > 1) cycles *= kernels::Recurrence::eagerness;
    const double parts = cycles / serial_parts_ / kernels::ThreadPool::least_shared_cycles;
    const double threads = std::clamp<double>(std::floor(parts), 1, target_.threads);
    if (threads == 1) return;
    for (auto& [kind, amount] : work_) amount /= threads;
    add("shared loops", serial_parts_);
    add("floats between cores", floats);
  }

  const Key& key_;
  const kernels::Target& target_;
  double lanes_;
  // How many loops the step runs one after another.
  double serial_parts_ = 1;
  Work work_;
};

}  // namespace

Work work_of(const Key& key, const kernels::Target& target) { return Counter(key, target).count(); }

}  // namespace netlift::latency
