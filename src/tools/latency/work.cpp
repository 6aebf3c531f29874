#include "tools/latency/work.h"

#include <algorithm>
#include <cmath>

#include "backends/cpu/kernels/product.h"
#include "backends/cpu/kernels/recurrence.h"
#include "base/fail.h"

namespace netlift::latency {
namespace {

using runtime::Description;
using runtime::Extent;
using runtime::Kernel;

// Looks up a kernel's sizes as doubles, so that their products cannot overflow.
struct Amounts {
  double operator[](Extent extent) const { return static_cast<double>(size_among(sizes, extent)); }

  std::span<const runtime::Size> sizes;
};

double pieces(double amount, double size) { return std::ceil(amount / size); }

// Rises from 0 to 1 as `size` grows from `low` to `high`, on a logarithmic scale.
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

// What is read and computed between two uses of a weight. The more that is, the further out in the
// cache hierarchy the weight has been pushed.
struct Interval {
  double bytes;
  double multiply_adds = 0;
};

// Counts the work of one step. Tables store the names of the kinds of work, so those cannot change.
// In them, "lone" means a product with a single row, "ragged" a size that is no multiple of the
// vector width, and "past L2" data that does not fit in that cache.
class WorkCounter {
 public:
  WorkCounter(const Key& key, const kernels::Target& target)
      : key_(key), memory_{key.memory}, target_(target), lanes_(target.lanes) {}

  Work count() && {
    if (key_.is_opaque()) return {};
    for (const Description& kernel : key_.kernels) count_kernel(kernel);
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
    // With fewer than eight accumulators in a tile, each multiply-add stalls on the one before.
    add("waits for sums", 8 * tiles * depth - multiplies);
    add("tile rounds", tiles * depth);
    add("tile passes", tiles * pieces(depth, kernels::Product::pass_depth));
    add("tile runs", tiles * runs);
    add("strips", count * strips * std::max(1.0, memory_[Extent::bands]));
    add("product rows", count * rows);
    add("product outputs", count * rows * across);
    return multiplies / 2;
  }

  // A weight is found in the smallest cache that holds everything read between two of its uses. A
  // tile fetches weights while it multiplies, so mostly the bytes that exceed what can be fetched
  // during its arithmetic add to the time.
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
    // The share of L3 that a process really gets is unknown, so the fit chooses among several
    // sizes.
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
    return {1024 * memory_[Extent::model_kb], 1e6 * memory_[Extent::model_mmacs]};
  }

  void count_weighted_product(const Amounts& kernel, const ProductSize& size) {
    const double cycles = count_product(size);
    const double packed = size.count * size.depth * pieces(size.columns, kernels::panel_width);
    if (kernel[Extent::weights] == 0) return add("packed rows", packed);
    count_fetching(kernel[Extent::weights], size.rows, cycles, whole_run());
    if (kernel[Extent::weights] < packed * kernels::panel_width * 3)
      add("widenings", cycles / std::min(6.0, size.rows));
  }

  // Tables price the transforms of square patches, by the side of the patch. A transform along one
  // axis makes one pass where those make two, so it has a `share` of a half.
  void count_winograd(const Amounts& kernel, double points, double depth, double side,
                      double share) {
    const double blocks = kernel[Extent::blocks];
    const ProductSize size{points * blocks, pieces(kernel[Extent::patches], blocks), depth,
                           kernel[Extent::filters]};
    const double cycles = count_product(size) / blocks;
    count_fetching(kernel[Extent::weights], size.rows, cycles, whole_run());
    count_fetching(kernel[Extent::weights] * (blocks - 1), size.rows, cycles * (blocks - 1),
                   {kernel[Extent::weights]});
    const double transformed = kernel[Extent::patches] * points;
    const double both = vectors(depth) + vectors(size.columns);
    const double block_bytes = points * size.rows * both * lanes_ * sizeof(float);
    add("winograd points", transformed);
    add(text("winograd inputs of side ", side), share * transformed * vectors(depth));
    add(text("winograd outputs of side ", side), share * transformed * vectors(size.columns));
    add("winograd vectors past L2", transformed * both * past_l2(block_bytes));
  }

  void count_depthwise(const Amounts& kernel) {
    const double width = kernel[Extent::width];
    const double blocks = kernel[Extent::lines] * pieces(width, 8);
    const double pixels =
        kernel[Extent::lines] * std::min(pieces(width, 7) * 7, pieces(width, 8) * 8);
    const double channels = vectors(kernel[Extent::channels]);
    const double across = kernel[Extent::across];
    const double stride = kernel[Extent::stride];
    const bool is_unrolled =
        kernel[Extent::dilation] == 1 && stride <= 2 && (across == 3 || across == 5 || across == 7);
    const double height = kernel[Extent::taps] / across;
    const double span = is_unrolled ? 7 * stride + across : 8 * across;
    // Rows of the window that lie on padding are skipped. The image is taken to be square.
    const double real_rows = std::max(1.0, height - (height * height - 1) / (4 * width * stride));
    const double loads = blocks * real_rows * span;
    const double pixel_bytes = kernel[Extent::channels] * sizeof(float);
    const auto l1 = static_cast<double>(target_.l1_bytes);
    add("depthwise multiply-adds", pixels * channels * real_rows * across);
    // In a wide window, each multiply-add stalls on the one before.
    add("depthwise waits", pixels * channels * real_rows * (across - 3));
    add("depthwise loads", loads * channels);
    add("depthwise loads past L1",
        loads * channels * ramp(height * width * stride * pixel_bytes, l1 / 2, l1 * 2));
    add("depthwise loads past L2",
        loads * channels * past_l2(height * width * stride * pixel_bytes));
    add("depthwise addresses", loads);
    add("depthwise ragged loads", std::fmod(kernel[Extent::channels], lanes_) == 0 ? 0 : loads);
    add("depthwise outputs", pixels * channels);
    add("depthwise lines", kernel[Extent::lines]);
    if (kernel[Extent::multiplier] > 1)
      add("repeated inputs", memory_[Extent::reads] * kernel[Extent::multiplier]);
  }

  void count_recurrence(const Amounts& kernel, const std::string& cell, double gates) {
    const double time = kernel[Extent::time];
    const double rows = kernel[Extent::lines] * kernel[Extent::width];
    const double units = kernel[Extent::channels];
    const double cycles =
        count_product({gates * time, rows, kernel[Extent::taps] * units, units}) / time;
    count_fetching(kernel[Extent::weights], rows, cycles, whole_run());
    count_fetching(kernel[Extent::weights] * (time - 1), rows, cycles * (time - 1),
                   {kernel[Extent::weights]});
    add(cell + " steps", time);
    add(cell + " rows", time * rows);
    add(cell + " vectors", time * rows * vectors(units));
    serial_parts_ = time;
  }

  void count_along_axis(const Amounts& kernel, const std::string& name) {
    const double inner = kernel[Extent::inner];
    if (inner == 1) {
      add(name + " rows", kernel[Extent::outer]);
      add(name + " row vectors", kernel[Extent::outer] * vectors(kernel[Extent::length]));
    } else {
      add(name + " columns", kernel[Extent::outer] * vectors(inner));
      add(name + " column vectors",
          kernel[Extent::outer] * kernel[Extent::length] * vectors(inner));
    }
  }

  // Returns the floats that the functions fused into the kernel are applied to.
  double count_main(const Description& description) {
    const Amounts kernel{description.sizes};
    const std::string name(name_of(description.kernel));
    const double pixels = kernel[Extent::lines] * kernel[Extent::width];
    switch (description.kernel) {
      case Kernel::dense:
      case Kernel::matmul:
        count_weighted_product(kernel, {kernel[Extent::batch], kernel[Extent::rows],
                                        kernel[Extent::depth], kernel[Extent::columns]});
        return kernel[Extent::batch] * kernel[Extent::rows] * kernel[Extent::columns];
      case Kernel::conv:
      case Kernel::transposed_conv:
        count_convolution(kernel);
        return pixels * kernel[Extent::filters];
      case Kernel::winograd_conv:
        count_winograd(kernel, std::pow(kernel[Extent::side] + 2, 2), kernel[Extent::channels],
                       kernel[Extent::side], 1);
        return pixels * kernel[Extent::filters];
      case Kernel::line_winograd_conv:
        count_winograd(kernel, kernel[Extent::batch], kernel[Extent::depth], 4, 0.5);
        return pixels * kernel[Extent::filters];
      case Kernel::depthwise: count_depthwise(kernel); return pixels * kernel[Extent::channels];
      case Kernel::chain:
      case Kernel::half_cast: count_chain(description); return kernel[Extent::elements];
      case Kernel::simple_rnn: count_recurrence(kernel, name, 1); break;
      case Kernel::lstm: count_recurrence(kernel, name, 4); break;
      case Kernel::gru:
      case Kernel::reset_first_gru: count_recurrence(kernel, name, 3); break;
      case Kernel::max_pool:
      case Kernel::mean_pool: count_pooling(kernel, name); break;
      case Kernel::softmax:
      case Kernel::log_softmax: count_along_axis(kernel, "softmax"); break;
      case Kernel::sum:
      case Kernel::mean: count_along_axis(kernel, "sum"); break;
      case Kernel::min:
      case Kernel::max: count_along_axis(kernel, "extreme"); break;
      case Kernel::attention: count_attention(kernel); break;
      case Kernel::normalize: count_normalization(kernel); break;
      case Kernel::transpose: count_transposition(kernel); break;
      case Kernel::concat:
        add("joined pieces", kernel[Extent::rows] * kernel[Extent::parts]);
        add("copied floats", kernel[Extent::rows] * kernel[Extent::columns]);
        break;
      case Kernel::copy: count_copy(kernel); break;
      case Kernel::pad: count_moved_rows(kernel, "padded rows"); break;
      case Kernel::gather: count_moved_rows(kernel, "indexed rows"); break;
      case Kernel::scatter:
        count_moved_rows(kernel, "indexed rows");
        add("copied floats", kernel[Extent::copied]);
        break;
      case Kernel::range: add("scanned elements", kernel[Extent::elements]); break;
      case Kernel::scan:
        add("scanned elements",
            kernel[Extent::outer] * kernel[Extent::length] * kernel[Extent::inner]);
        break;
      case Kernel::top_k: count_top_k(kernel); break;
      case Kernel::fourier: count_fourier(kernel); break;
      case Kernel::view: break;
      default: count_by_title(kernel, title_of(description));
    }
    return 0;
  }

  // It is counted as its two products and its softmax, with nothing packed.
  void count_attention(const Amounts& kernel) {
    const double heads = kernel[Extent::batch];
    const double rows = kernel[Extent::rows];
    const double keys = kernel[Extent::keys];
    count_product({heads, rows, kernel[Extent::depth], keys});
    count_product({heads, rows, keys, kernel[Extent::columns]});
    add("softmax rows", heads * rows);
    add("softmax row vectors", heads * rows * vectors(keys));
  }

  void count_convolution(const Amounts& kernel) {
    const double groups = kernel[Extent::groups];
    const double copied = kernel[Extent::copied];
    count_weighted_product(
        kernel, {groups, kernel[Extent::lines] * kernel[Extent::width], kernel[Extent::depth],
                 kernel[Extent::filters] / groups, kernel[Extent::runs]});
    add("padded floats", copied);
    add("padded floats past L2", copied * past_l2(copied * sizeof(float)));
  }

  void count_chain(const Description& description) {
    const double floats = Amounts{description.sizes}[Extent::elements];
    const bool is_cast = description.kernel == Kernel::half_cast;
    add("chain calls", 1);
    add("chain links",
        pieces(floats, 512) * static_cast<double>(is_cast ? 1 : description.functions.size()));
    if (is_cast) add("half cast vectors", vectors(floats));
  }

  void count_pooling(const Amounts& kernel, const std::string& name) {
    const double pixels = kernel[Extent::lines] * kernel[Extent::width];
    add(name + " pixels", pixels);
    add(name + " outputs", pixels * vectors(kernel[Extent::channels]));
    add(name + " vectors", pixels * kernel[Extent::taps] * vectors(kernel[Extent::channels]));
  }

  void count_normalization(const Amounts& kernel) {
    const std::string kind =
        kernel[Extent::rows] == 1 ? "layer normalisation" : "group normalisation";
    add(kind + " groups", kernel[Extent::outer] * kernel[Extent::groups]);
    add(kind + " vectors", kernel[Extent::outer] * kernel[Extent::rows] *
                               vectors(kernel[Extent::groups] * kernel[Extent::width]));
  }

  void count_transposition(const Amounts& kernel) {
    const double rows = kernel[Extent::planes] * kernel[Extent::rows];
    const bool is_narrow = std::min(kernel[Extent::rows], kernel[Extent::columns]) < 4;
    add("transposed planes", kernel[Extent::planes]);
    add("transposed rows", rows);
    add(kernel[Extent::step] == 1 ? "copied floats"
        : is_narrow               ? "scattered floats"
                                  : "transposed floats",
        rows * kernel[Extent::columns]);
  }

  void count_copy(const Amounts& kernel) {
    add("joined pieces", kernel[Extent::rows]);
    add(kernel[Extent::step] <= 1 ? "copied floats" : "scattered floats",
        kernel[Extent::rows] * kernel[Extent::columns]);
  }

  void count_moved_rows(const Amounts& kernel, const std::string& kind) {
    add(kind, kernel[Extent::rows]);
    add("copied floats", kernel[Extent::rows] * kernel[Extent::columns]);
  }

  // Each element is looked at once, and each one that is kept costs a search of the others.
  void count_top_k(const Amounts& kernel) {
    const double kept = kernel[Extent::last];
    add("ranked elements", kernel[Extent::rows] * kernel[Extent::length]);
    if (kept > 1)
      add("ranking comparisons", kernel[Extent::rows] * kept * std::log2(kernel[Extent::length]));
  }

  // An FFT makes one pass for each prime factor of the length, in a time that grows with the
  // factor.
  void count_fourier(const Amounts& kernel) {
    // A damaged table could give a huge prime, whose factors would take minutes to look for.
    constexpr double largest_factor_tried = 1 << 16;
    double rest = kernel[Extent::length];
    double factor_sum = 0;
    for (int factor = 2; factor <= std::min(std::sqrt(rest), largest_factor_tried); ++factor) {
      while (std::fmod(rest, factor) == 0) {
        factor_sum += factor;
        rest /= factor;
      }
    }
    add("fourier terms", kernel[Extent::rows] * kernel[Extent::length] * (factor_sum + rest));
  }

  // For a kernel that has no cost model of its own. Each of its sizes becomes a kind of work.
  void count_by_title(const Amounts& kernel, const std::string& title) {
    add(title + " calls", 1);
    for (const Extent extent : {Extent::inputs, Extent::outputs, Extent::macs})
      add(text(title, " ", extent), kernel[extent]);
    add(title + " taps", kernel[Extent::outputs] * kernel[Extent::taps]);
    if (kernel[Extent::last] != 0)
      add(title + " rows", kernel[Extent::outputs] / kernel[Extent::last]);
  }

  void count_kernel(const Description& description) {
    const double floats = count_main(description);
    for (const std::string& function : description.functions) {
      const bool is_in_registers = function == "bias" || function == "relu" || function == "clip";
      if (description.kernel == Kernel::chain || !is_in_registers)
        add(function + " vectors", vectors(floats));
    }
    if (memory_[Extent::bands] != 0) add("floats in bands", floats);
    add("kernel calls", std::max(1.0, memory_[Extent::bands]));
  }

  double past_l2(double bytes) const {
    const auto l2 = static_cast<double>(target_.l2_bytes);
    return ramp(bytes, l2 / 2, l2 * 2);
  }

  void count_traffic() {
    const double bytes = (memory_[Extent::reads] + memory_[Extent::writes]) * sizeof(float);
    for (const Extent side : {Extent::reads, Extent::writes}) {
      add(text(side, " past L2"), memory_[side] * past_l2(bytes));
      add(text(side, " past 6 MB"), memory_[side] * ramp(bytes, 6e6, 30e6));
    }
    add("lines of a cold start", ramp(whole_run().bytes, 2e5, 2e7));
  }

  // Divides the work among as many threads as the pool would use. It gives each thread at least a
  // few microseconds of work.
  void share_among_threads() {
    if (target_.threads == 1 || key_.kernels[0].kernel == Kernel::reference) return;
    const double floats = memory_[Extent::reads] + memory_[Extent::writes];
    double cycles = floats / 4;
    for (const auto& [kind, amount] : work_) {
      // The kernels estimate one cycle for each row of a panel, and two if the product has one row.
      if (kind.ends_with("multiply-adds"))
        cycles += amount * lanes_ / kernels::panel_width * (kind.starts_with("lone") ? 2 : 1);
    }
    if (serial_parts_ > 1) cycles *= kernels::Recurrence::sharing_factor;
    const double parts = cycles / serial_parts_ / kernels::ThreadPool::least_shared_cycles;
    const double threads = std::clamp<double>(std::floor(parts), 1, target_.threads);
    if (threads == 1) return;
    for (auto& [kind, amount] : work_) amount /= threads;
    add("shared loops", serial_parts_);
    add("floats between cores", floats);
  }

  const Key& key_;
  Amounts memory_;
  const kernels::Target& target_;
  double lanes_;
  // How many loops the step runs one after another.
  double serial_parts_ = 1;
  Work work_;
};

}  // namespace

Work work_of(const Key& key, const kernels::Target& target) {
  return WorkCounter(key, target).count();
}

}  // namespace netlift::latency
