#include "backends/cpu/banded_launch.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "backends/cpu/kernels/denormals.h"
#include "runtime/arena_layout.h"
#include "tensor/extents.h"

namespace netlift::cpu {
namespace {

using kernels::Range;
using runtime::lay_out;
using runtime::Lifetime;
using Ranges = std::array<Range, most_members>;

// One of the joined steps, with the buffer that holds a band of its output.
struct Member {
  struct Source {
    std::int64_t member;
    Slicing::Reach reach;
  };

  Buffers::Band band_from(std::int64_t slice, const float* start) const {
    return {output, reinterpret_cast<std::uintptr_t>(start) - slice * slice_floats * sizeof(float)};
  }

  void run(const Buffers& buffers, Range range) const {
    const kernels::FlushDenormals flush(flushes_denormals);
    launch->run_slices(buffers, range);
  }

  const Launch* launch;
  bool flushes_denormals;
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

std::vector<Member> members_of(const Schedule& schedule, const Tasks& tasks, Range steps,
                               const Shapes& shapes) {
  std::vector<Member> members;
  for (std::int64_t index = steps.begin; index < steps.end; ++index) {
    const Step& step = schedule.steps[index];
    const Launch& launch = *tasks.launches[index];
    const Slicing& slicing = launch.slicing.value();
    Member member{&launch,       step.flushes_denormals,
                  step.output(), slicing.count,
                  slicing.least, shapes.size(step.output()) / slicing.count};
    for (const Slicing::Reach& reach : slicing.reaches) {
      const auto source =
          std::ranges::find(members, schedule.storage_of(reach.input), &Member::output);
      if (source == members.end()) continue;
      source->last_reader = std::ssize(members);
      source->may_be_ring &= reach.takes_ring && reach.line % source->slice_floats == 0;
      member.sources.push_back({source - members.begin(), reach});
    }
    members.push_back(std::move(member));
  }
  return members;
}

// The slices of each member that one band of the last member needs. Both ends grow with the band.
Ranges slices_for(const std::vector<Member>& members, std::int64_t band, std::int64_t bands) {
  Ranges needed;
  needed[members.size() - 1] = Range{0, members.back().slices}.part(band, bands);
  for (std::size_t index = members.size(); index-- > 0;) {
    for (const auto& [member, reach] : members[index].sources) {
      const Range floats = reach.floats(needed[index]);
      const std::int64_t size = members[member].slice_floats;
      const Range wanted{floats.begin / size, ceil_div(floats.end, size)};
      Range& all = needed[member];
      all = all.size() == 0
                ? wanted
                : Range{std::min(all.begin, wanted.begin), std::max(all.end, wanted.end)};
    }
  }
  return needed;
}

// A buffer that keeps lines for the next band shares its memory with no other.
std::vector<Lifetime> buffers_of(const std::vector<Member>& members, std::int64_t bands) {
  std::vector<Lifetime> buffers;
  for (std::int64_t index = 0; index + 1 < std::ssize(members); ++index) {
    buffers.push_back({0, index, members[index].last_reader});
  }
  Ranges before;
  for (std::int64_t band = 0; band < bands; ++band) {
    const Ranges needed = slices_for(members, band, bands);
    for (std::size_t index = 0; index < buffers.size(); ++index) {
      const std::int64_t bytes =
          needed[index].size() * members[index].slice_floats * std::int64_t{sizeof(float)};
      buffers[index].bytes = std::max(buffers[index].bytes, bytes);
      if (needed[index].begin < before[index].end) {
        buffers[index] = {buffers[index].bytes, 0, std::ssize(members)};
      }
    }
    before = needed;
  }
  return buffers;
}

// As few bands as let the buffers stay in half of L2, unless a member would then get too little to
// do.
std::int64_t count_bands(const std::vector<Member>& members, const kernels::Target& target) {
  std::int64_t most = members.back().slices;
  for (const Member& member : members) most = std::min(most, member.slices / member.least_slices);
  const std::int64_t room = target.l2_bytes / 2;
  std::int64_t bands = target.threads;
  while (bands < most) {
    const std::int64_t bytes = lay_out(buffers_of(members, bands)).bytes;
    if (bytes <= room) break;
    const double excess = static_cast<double>(bytes) / static_cast<double>(room);
    bands = std::max(bands + target.threads, static_cast<std::int64_t>(bands * excess));
  }
  return std::min(ceil_div(bands, target.threads), most / target.threads) * target.threads;
}

// Computes slices into a ring buffer. The kernel cannot wrap around, so it is called once for each
// stretch that does not. `place` is the member's entry in `buffers.bands`.
void fill_ring(const Member& member, const Buffers& buffers, float* buffer, Range slices,
               Buffers::Band& place) {
  while (slices.size() > 0) {
    const std::int64_t first = slices.begin / member.ring * member.ring;
    const Range turn{slices.begin, std::min(slices.end, first + member.ring)};
    place = member.band_from(first, buffer);
    member.run(buffers, turn);
    slices.begin = turn.end;
  }
  place = member.band_from(0, buffer);
  place.ring = member.ring * member.slice_floats;
}

struct RunInBands {
  void run(const Buffers& buffers) const {
    for (const Member& member : members) {
      member.launch->prepare(
          {buffers.storage, buffers.addresses, buffers.scratch + member.scratch, buffers.pool});
    }
    buffers.pool.share_parts(threads, [&](std::int64_t thread) {
      run_bands(buffers, buffers.scratch + thread * thread_floats,
                Range{0, bands}.part(thread, threads));
    });
  }

  void run_bands(const Buffers& buffers, float* memory, Range range) const {
    kernels::ThreadPool alone(1);
    std::array<Buffers::Band, most_members> places;
    Ranges held;
    for (std::int64_t band = range.begin; band < range.end; ++band) {
      const Ranges needed = slices_for(members, band, bands);
      for (std::size_t index = 0; index < members.size(); ++index) {
        const Member& member = members[index];
        const Range kept{needed[index].begin, std::max(needed[index].begin, held[index].end)};
        const bool is_last = index + 1 == members.size();
        float* const buffer = memory + member.buffer;
        if (!is_last && member.ring == 0 && kept.size() > 0) {
          std::memmove(buffer, buffer + (kept.begin - held[index].begin) * member.slice_floats,
                       kept.size() * member.slice_floats * sizeof(float));
        }
        const Buffers own{buffers.storage, buffers.addresses, buffers.scratch + member.scratch,
                          alone, std::span(places).first(is_last ? index : index + 1)};
        const Range added{kept.end, needed[index].end};
        if (member.ring != 0) {
          fill_ring(member, own, buffer, added, places[index]);
          continue;
        }
        places[index] = member.band_from(kept.begin, buffer);
        if (added.size() > 0) member.run(own, added);
      }
      held = needed;
    }
  }

  std::vector<Member> members;
  std::int64_t bands;
  int threads;
  std::int64_t thread_floats;
};

}  // namespace

std::optional<Launch> banded_launch(const Schedule& schedule, const Tasks& tasks, Range steps,
                                    const Shapes& shapes, const kernels::Target& target) {
  RunInBands work{.members = members_of(schedule, tasks, steps, shapes), .threads = target.threads};
  work.bands = count_bands(work.members, target);
  if (work.bands < 2) return std::nullopt;

  const std::vector<Lifetime> buffers = buffers_of(work.members, work.bands);
  const runtime::ArenaLayout layout = lay_out(buffers);
  work.thread_floats = layout.bytes / std::int64_t{sizeof(float)};
  Scratch scratch;
  scratch.reserve(work.threads * work.thread_floats);
  for (std::size_t index = 0; index < work.members.size(); ++index) {
    Member& member = work.members[index];
    member.scratch = scratch.reserve(member.launch->scratch_floats);
    if (index == buffers.size()) continue;
    member.buffer = layout.offsets[index] / sizeof(float);
    if (member.may_be_ring)
      member.ring = buffers[index].bytes / sizeof(float) / member.slice_floats;
  }
  const std::int64_t bands = work.bands;
  Launch launch(std::move(work));
  launch.scratch_floats = scratch.floats();
  launch.sizes = {{Extent::bands, bands}};
  return launch;
}

}  // namespace netlift::cpu
