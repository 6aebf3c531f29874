#include "runtime/banded_step.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/fail.h"
#include "runtime/memory.h"
#include "tensor/extents.h"

namespace netlift::runtime {
namespace {

using kernels::Range;
using Ranges = std::array<Range, most_members>;

// A member of the step, with the buffer that holds a band of its output.
struct Stage {
  struct Source {
    std::int64_t stage;
    Slicing::Reach reach;
  };

  Frame::Band band_from(std::int64_t slice, const float* start) const {
    return {output, reinterpret_cast<std::uintptr_t>(start) - slice * slice_floats * sizeof(float)};
  }

  Value output;
  std::int64_t slices;
  std::int64_t least_slices;
  std::int64_t slice_floats;
  std::vector<Source> sources;
  std::int64_t last_reader = 0;
  bool may_be_ring = true;
  // The slices in the buffer if it is a ring, where the lines that two bands share need no moving.
  std::int64_t ring = 0;
  std::int64_t buffer = 0;
  std::int64_t scratch = 0;
};

std::vector<Stage> stages_of(std::span<const Step> members, std::span<const Value> storage,
                             const Graph& graph) {
  std::vector<Stage> stages;
  for (const Step& member : members) {
    const Slicing& slicing = member.slicing.value();
    const Value output = member.outputs()[0];
    Stage stage{output, slicing.count, slicing.least,
                graph.shape(output).size().number() / slicing.count};
    for (const Slicing::Reach& reach : slicing.reaches) {
      const auto source = std::ranges::find(stages, storage[reach.input.index], &Stage::output);
      if (source == stages.end()) continue;
      source->last_reader = std::ssize(stages);
      source->may_be_ring &= reach.takes_ring && reach.line % source->slice_floats == 0;
      stage.sources.push_back({source - stages.begin(), reach});
    }
    stages.push_back(std::move(stage));
  }
  return stages;
}

// The slices of each stage that one band of the last stage needs. Both ends grow with the band.
Ranges slices_for(const std::vector<Stage>& stages, std::int64_t band, std::int64_t bands) {
  Ranges needed;
  needed[stages.size() - 1] = Range{0, stages.back().slices}.part(band, bands);
  for (std::size_t index = stages.size(); index-- > 0;) {
    for (const auto& [stage, reach] : stages[index].sources) {
      const Range floats = reach.floats(needed[index]);
      const std::int64_t size = stages[stage].slice_floats;
      const Range wanted{floats.begin / size, ceil_div(floats.end, size)};
      Range& all = needed[stage];
      all = all.size() == 0
                ? wanted
                : Range{std::min(all.begin, wanted.begin), std::max(all.end, wanted.end)};
    }
  }
  return needed;
}

// A buffer that keeps lines for the next band shares its memory with no other.
std::vector<Lifetime> buffers_of(const std::vector<Stage>& stages, std::int64_t bands) {
  std::vector<Lifetime> buffers;
  for (std::int64_t index = 0; index + 1 < std::ssize(stages); ++index) {
    buffers.push_back({0, index, stages[index].last_reader});
  }
  Ranges before;
  for (std::int64_t band = 0; band < bands; ++band) {
    const Ranges needed = slices_for(stages, band, bands);
    for (std::size_t index = 0; index < buffers.size(); ++index) {
      const std::int64_t bytes =
          needed[index].size() * stages[index].slice_floats * std::int64_t{sizeof(float)};
      buffers[index].bytes = std::max(buffers[index].bytes, bytes);
      if (needed[index].begin < before[index].end) {
        buffers[index] = {buffers[index].bytes, 0, std::ssize(stages)};
      }
    }
    before = needed;
  }
  return buffers;
}

// As few as let the buffers stay in half of L2, unless a stage would then get too little to do.
std::int64_t count_bands(const std::vector<Stage>& stages, const kernels::Target& target) {
  std::int64_t most = stages.back().slices;
  for (const Stage& stage : stages) most = std::min(most, stage.slices / stage.least_slices);
  const std::int64_t room = target.l2_bytes / 2;
  std::int64_t bands = target.threads;
  while (bands < most) {
    const std::int64_t bytes = lay_out(buffers_of(stages, bands)).bytes;
    if (bytes <= room) break;
    const double excess = static_cast<double>(bytes) / static_cast<double>(room);
    bands = std::max(bands + target.threads, static_cast<std::int64_t>(bands * excess));
  }
  return std::min(ceil_div(bands, target.threads), most / target.threads) * target.threads;
}

// The kernel writes each turn of the ring as a plain band. `place` is the stage's in `frame`.
void fill_ring(const Stage& stage, const SliceActions& actions, const Frame& frame, float* buffer,
               Range slices, Frame::Band& place) {
  while (slices.size() > 0) {
    const std::int64_t first = slices.begin / stage.ring * stage.ring;
    const Range turn{slices.begin, std::min(slices.end, first + stage.ring)};
    place = stage.band_from(first, buffer);
    actions.run(frame, turn);
    slices.begin = turn.end;
  }
  place = stage.band_from(0, buffer);
  place.ring = stage.ring * stage.slice_floats;
}

struct RunInBands {
  void bind(WeightStore& store) {
    for (const auto& binder : binders) actions.push_back(binder(store));
  }

  void run(const Frame& frame) const {
    for (std::size_t index = 0; index < stages.size(); ++index) {
      if (!actions[index].prepare) continue;
      actions[index].prepare(
          {frame.storage, frame.addresses, frame.scratch + stages[index].scratch, frame.pool});
    }
    frame.pool.share_parts(threads, [&](std::int64_t thread) {
      run_bands(frame, frame.scratch + thread * thread_floats,
                Range{0, bands}.part(thread, threads));
    });
  }

  void run_bands(const Frame& frame, float* buffers, Range range) const {
    kernels::ThreadPool alone(1);
    std::array<Frame::Band, most_members> places;
    Ranges held;
    for (std::int64_t band = range.begin; band < range.end; ++band) {
      const Ranges needed = slices_for(stages, band, bands);
      for (std::size_t index = 0; index < stages.size(); ++index) {
        const Stage& stage = stages[index];
        const Range kept{needed[index].begin, std::max(needed[index].begin, held[index].end)};
        const bool is_last = index + 1 == stages.size();
        float* const buffer = buffers + stage.buffer;
        if (!is_last && stage.ring == 0 && kept.size() > 0) {
          std::memmove(buffer, buffer + (kept.begin - held[index].begin) * stage.slice_floats,
                       kept.size() * stage.slice_floats * sizeof(float));
        }
        const Frame own{frame.storage, frame.addresses, frame.scratch + stage.scratch, alone,
                        std::span(places).first(is_last ? index : index + 1)};
        const Range added{kept.end, needed[index].end};
        if (stage.ring != 0) {
          fill_ring(stage, actions[index], own, buffer, added, places[index]);
          continue;
        }
        places[index] = stage.band_from(kept.begin, buffer);
        if (added.size() > 0) actions[index].run(own, added);
      }
      held = needed;
    }
  }

  std::vector<Stage> stages;
  std::int64_t bands;
  int threads;
  std::int64_t thread_floats;
  std::vector<std::function<SliceActions(WeightStore&)>> binders;
  std::vector<SliceActions> actions;
};

}  // namespace

std::optional<Step> banded_step(std::span<const Step> members, std::span<const Value> storage,
                                const Graph& graph, const kernels::Target& target) {
  RunInBands work{.stages = stages_of(members, storage, graph), .threads = target.threads};
  work.bands = count_bands(work.stages, target);
  if (work.bands < 2) return std::nullopt;

  const std::vector<Lifetime> buffers = buffers_of(work.stages, work.bands);
  const ArenaLayout layout = lay_out(buffers);
  work.thread_floats = layout.bytes / std::int64_t{sizeof(float)};
  Step step{.sizes = {{"bands", work.bands}}, .members = {members.begin(), members.end()}};
  step.reserve(work.threads * work.thread_floats);
  for (std::size_t index = 0; index < members.size(); ++index) {
    const Step& member = members[index];
    Stage& stage = work.stages[index];
    if (index < buffers.size()) {
      stage.buffer = layout.offsets[index] / sizeof(float);
      if (stage.may_be_ring) stage.ring = buffers[index].bytes / sizeof(float) / stage.slice_floats;
    }
    stage.scratch = step.reserve(member.scratch_floats);
    work.binders.push_back(member.bind_slices);
    step.kernel += text(index == 0 ? "in bands: " : ", ", member.kernel);
    step.nodes.insert(step.nodes.end(), member.nodes.begin(), member.nodes.end());
    for (const Value input : member.inputs) {
      if (std::ranges::count(work.stages, storage[input.index], &Stage::output) == 0)
        step.read(input);
    }
  }
  step.implement(std::move(work));
  return step;
}

}  // namespace netlift::runtime
