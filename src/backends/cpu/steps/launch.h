#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "backends/cpu/kernels/windows.h"
#include "backends/cpu/steps/buffers.h"
#include "runtime/description.h"
#include "tensor/extents.h"

namespace netlift::cpu {

using runtime::Extent;

/// How a step's output divides into equal slices, any range of which one thread can compute alone.
/// Steps that have one can be joined into bands.
struct Slicing {
  /// The part of one input that a slice reads. The input is seen as lines of `line` floats. Slice i
  /// reads the lines under position i of a window that geometries over one image after another,
  /// which by default is just line i.
  struct Reach {
    kernels::Range floats(kernels::Range slices) const;

    Value input;
    std::int64_t line;
    WindowGeometry geometry = kernels::Windows::absent;
    /// The kernel looks up each line's address by itself, so the lines may lie in a ring buffer.
    bool takes_ring = false;
  };

  std::int64_t count;
  /// The fewest slices that are worth a call.
  std::int64_t least = 1;
  /// The inputs that are not needed whole.
  std::vector<Reach> reaches;
};

/// A step's kernel together with its sizes for one set of shapes.
class Launch {
 public:
  /// Says that the output is a contiguous part of another value.
  struct View {
    Value source;
    std::int64_t offset_bytes = 0;
  };

  /// Takes a struct that has `run(const Buffers&) const`. If the launch has a slicing, the struct
  /// also has `run_slices(const Buffers&, Range) const`, and may have `prepare(const Buffers&)`.
  template <class Work>
  explicit Launch(Work work) : work_(std::make_unique<const Holder<Work>>(std::move(work))) {}

  /// Computes the whole output.
  void run(const Buffers& buffers) const { work_->run(buffers); }
  /// What comes before any slice, with all threads. It reads only inputs that are needed whole.
  void prepare(const Buffers& buffers) const { work_->prepare(buffers); }
  /// Computes some slices on the calling thread.
  void run_slices(const Buffers& buffers, kernels::Range slices) const {
    work_->run_slices(buffers, slices);
  }

  /// The working memory that `Buffers::scratch` must have.
  std::int64_t scratch_floats = 0;
  std::optional<Slicing> slicing;
  /// If this is set and the output is a temporary, the output gets no memory of its own and points
  /// into the source instead. `run` is called either way.
  std::optional<View> view;
  /// These two are for the step's description.
  std::vector<runtime::Size> sizes;
  std::vector<std::int64_t> window;

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual void run(const Buffers&) const = 0;
    virtual void prepare(const Buffers&) const = 0;
    virtual void run_slices(const Buffers&, kernels::Range) const = 0;
  };

  template <class Work>
  struct Holder final : Interface {
    explicit Holder(Work given) : work(std::move(given)) {}
    void run(const Buffers& buffers) const override { work.run(buffers); }
    void prepare([[maybe_unused]] const Buffers& buffers) const override {
      if constexpr (requires { &Work::prepare; }) work.prepare(buffers);
    }
    void run_slices([[maybe_unused]] const Buffers& buffers,
                    [[maybe_unused]] kernels::Range slices) const override {
      if constexpr (requires { &Work::run_slices; }) work.run_slices(buffers, slices);
    }
    Work work;
  };

  std::unique_ptr<const Interface> work_;
};

/// Divides a launch's working memory into pieces that each start on a cache line.
class Scratch {
 public:
  /// The floats that hold `count` elements of another type.
  template <class Element>
  static std::int64_t floats_for(std::int64_t count) {
    return ceil_div(checked_multiply(count, sizeof(Element)), sizeof(float));
  }

  /// Returns where in `Buffers::scratch` the piece starts.
  std::int64_t reserve(std::int64_t floats);
  std::int64_t floats() const { return floats_; }

 private:
  std::int64_t floats_ = 0;
};

}  // namespace netlift::cpu
