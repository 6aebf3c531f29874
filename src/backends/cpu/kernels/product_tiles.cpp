// The inner loops of a Product: strips of panels, passes over the depth, and tiles of rows.

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "backends/cpu/kernels/elementwise.h"
#include "backends/cpu/kernels/product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/product_tiles.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace netlift::kernels::HWY_NAMESPACE {
namespace {

constexpr int panel_vectors = panel_width / lanes;

// A tile's sums take three quarters of the registers: 6 x 64 on AVX-512, 6 x 16 on AVX2 and NEON.
constexpr int tile_rows = std::clamp(registers * 3 / 4 / panel_vectors, 1, Product::tile_rows);
constexpr int tile_panels = std::max(1, registers * 3 / 4 / panel_vectors / tile_rows);
constexpr int tile_vectors = tile_panels * panel_vectors;
// A lone row needs as many panels as it takes to hide the latency of a multiply-add.
constexpr int lone_row_panels = std::clamp(8 / panel_vectors, 1, 4);
// On AVX2 a half-empty last panel joins the one before it, in tiles of 4 x 24.
constexpr bool halves_panels = panel_vectors == 2;
constexpr int vector_step = halves_panels ? 1 : panel_vectors;

// On AVX2 so few rows take two panels at once, for the same reason as a lone row takes more.
constexpr int few_rows = halves_panels ? 3 : 0;

constexpr int most_rows(std::int64_t vectors) {
  return vectors <= tile_vectors ? tile_rows : vectors == 3 ? 4 : 3;
}

constexpr int strip_width(std::int64_t rows) {
  return rows == 1 ? std::max(lone_row_panels, tile_panels) : rows <= few_rows ? 2 : tile_panels;
}

constexpr int most_vectors(int rows) {
  return halves_panels && rows == 4 ? 3 : strip_width(rows) * panel_vectors;
}

// What the tiles of one pass over one strip of panels share.
struct Pass {
  const float* input;
  std::span<const Product::Run> runs;
  std::int64_t depth;
  const void* weights;
  std::int64_t panel_size;
  const float* bias;
  // The residual in the first pass, and the sums so far in later ones.
  const float* addend;
  float* output;
  std::int64_t columns;
  float low;
  float high;
  bool takes_positive_part;
};

// Where a tile's rows start, and its share of the weights that the next pass will need. The tiles
// take the panels of that pass in turn.
struct Tile {
  void advance(int rows) {
    input_rows += rows;
    output_rows += rows;
    upcoming += panel_bytes;
    if (--panels_left > 0) return;
    panels_left = panels;
    upcoming += share_bytes - panels * panel_bytes;
  }

  const std::int64_t* input_rows;
  const std::int64_t* output_rows;
  std::uintptr_t upcoming;
  std::uintptr_t upcoming_step;
  std::uintptr_t share_bytes;
  std::uintptr_t panel_bytes;
  std::int64_t panels;
  std::int64_t panels_left;
};

HWY_INLINE Vector load_weights(const float* from) { return load(from); }
HWY_INLINE Vector load_weights(const hwy::float16_t* from) {
  return hn::PromoteTo(floats, hn::LoadU(hn::Rebind<hwy::float16_t, Floats>(), from));
}

HWY_INLINE Vector load_weights(const hwy::bfloat16_t* from) {
  return hn::PromoteTo(floats, hn::LoadU(hn::Rebind<hwy::bfloat16_t, Floats>(), from));
}

// A prefetch may name any address, but a pointer past its array would be undefined.
HWY_INLINE void prefetch_to_l2(std::uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(*-int-to-ptr)
}

template <int vectors>
HWY_INLINE void prefetch_row(const float* row) {
  NETLIFT_UNROLL for (int column = 0; column < vectors * lanes; column += panel_width) {
    __builtin_prefetch(row + column);
  }
}

// Stores a row of a tile whose last panel overhangs the output.
HWY_NOINLINE void store_short_row(const Pass& pass, const float* sums, std::int64_t offset) {
  for_each_vector(pass.columns, [&](std::int64_t at, std::int64_t count) NETLIFT_INLINE_LAMBDA {
    Vector sum = load(sums + at);
    if (pass.addend != nullptr) sum += load(pass.addend + offset + at, count);
    sum = pass.takes_positive_part ? positive_part(sum)
                                   : clip(sum, splat(pass.low), splat(pass.high));
    store(sum, pass.output + offset + at, count);
  });
}

// The same for a whole tile, where a panel is one vector and masks are cheap.
template <int rows, int vectors>
HWY_INLINE void store_masked_tile(const Pass& pass, const Tile& tile,
                                  Vector (&sums)[rows][vectors]) {
  const Vector low = splat(pass.low);
  const Vector high = splat(pass.high);
  const std::int64_t last = pass.columns % lanes;
  NETLIFT_UNROLL for (int r = 0; r < rows; ++r) {
    NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) {
      const std::int64_t at = tile.output_rows[r] + std::int64_t{v} * lanes;
      const std::int64_t count = v + 1 < vectors ? lanes : last;
      Vector sum = sums[r][v];
      if (pass.addend != nullptr) sum += load(pass.addend + at, count);
      store(pass.takes_positive_part ? positive_part(sum) : clip(sum, low, high), pass.output + at,
            count);
    }
  }
}

template <int rows, int vectors>
HWY_INLINE void store_tile(const Pass& pass, const Tile& tile, Vector (&sums)[rows][vectors]) {
  if (pass.columns < vectors * lanes) {
    if constexpr (lanes == panel_width) return store_masked_tile(pass, tile, sums);
    float spilled[rows][vectors * lanes];
    NETLIFT_UNROLL for (int r = 0; r < rows; ++r) {
      NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) store(sums[r][v], spilled[r] + v * lanes);
    }
    for (int r = 0; r < rows; ++r) store_short_row(pass, spilled[r], tile.output_rows[r]);
    return;
  }
  if (pass.addend != nullptr) {
    NETLIFT_UNROLL for (int r = 0; r < rows; ++r) {
      const float* addend = pass.addend + tile.output_rows[r];
      NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) sums[r][v] += load(addend + v * lanes);
    }
  }
  // A minimum or a maximum takes the place of a multiply-add, which a short pass feels.
  if (pass.low != -infinity) {
    const Vector low = splat(pass.low);
    NETLIFT_UNROLL for (auto& row : sums) {
      NETLIFT_UNROLL for (Vector& sum : row) sum = at_least(sum, low);
    }
  } else if (pass.takes_positive_part) {
    NETLIFT_UNROLL for (auto& row : sums) {
      NETLIFT_UNROLL for (Vector& sum : row) sum = positive_part(sum);
    }
  }
  if (pass.high != infinity) {
    const Vector high = splat(pass.high);
    NETLIFT_UNROLL for (auto& row : sums) {
      NETLIFT_UNROLL for (Vector& sum : row) sum = at_most(sum, high);
    }
  }
  float* const output = pass.output;
  NETLIFT_UNROLL for (int r = 0; r < rows; ++r) {
    float* row = output + tile.output_rows[r];
    NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) store(sums[r][v], row + v * lanes);
  }
}

// The shorter side of the tile is held in registers while the longer passes by.
template <class Weight, int rows, int vectors>
HWY_INLINE void add_products(Vector (&sums)[rows][vectors], const float* const (&inputs)[rows],
                             std::int64_t k, const Weight* weights, std::int64_t panel_size) {
  const auto weight = [&](int v) NETLIFT_INLINE_LAMBDA {
    return load_weights(weights + v / panel_vectors * panel_size + v % panel_vectors * lanes);
  };
  if constexpr (rows < vectors) {
    Vector column[rows];
    NETLIFT_UNROLL for (int r = 0; r < rows; ++r) column[r] = splat(inputs[r][k]);
    NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) {
      const Vector w = weight(v);
      NETLIFT_UNROLL for (int r = 0; r < rows; ++r) sums[r][v] =
          hn::MulAdd(column[r], w, sums[r][v]);
    }
  } else {
    Vector row[vectors];
    NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) row[v] = weight(v);
    NETLIFT_UNROLL for (int r = 0; r < rows; ++r) {
      const Vector x = splat(inputs[r][k]);
      NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) sums[r][v] =
          hn::MulAdd(x, row[v], sums[r][v]);
    }
  }
}

template <class Weight, int rows, int vectors>
HWY_INLINE void multiply_tile(const Pass& pass, const Tile& tile) {
  Vector sums[rows][vectors];
  NETLIFT_UNROLL for (int v = 0; v < vectors; ++v) {
    const Vector bias = pass.bias != nullptr ? load(pass.bias + v * lanes) : zeros();
    NETLIFT_UNROLL for (int r = 0; r < rows; ++r) sums[r][v] = bias;
  }
  // The rows of the result are far apart, where no hardware prefetcher looks.
  NETLIFT_UNROLL for (int r = 0; r < rows; ++r) {
    prefetch_row<vectors>(pass.output + tile.output_rows[r]);
  }
  if (pass.addend != nullptr) {
    NETLIFT_UNROLL for (int r = 0; r < rows; ++r) {
      prefetch_row<vectors>(pass.addend + tile.output_rows[r]);
    }
  }

  const std::int64_t panel_size = pass.panel_size;
  std::uintptr_t upcoming = tile.upcoming;
  const std::uintptr_t upcoming_step = tile.upcoming_step;
  for (const Product::Run& run : pass.runs) {
    const float* inputs[rows];
    NETLIFT_UNROLL for (int r = 0; r < rows; ++r) {
      inputs[r] = pass.input + (tile.input_rows[r] + run.input);
    }
    const Weight* weights = static_cast<const Weight*>(pass.weights) + run.weight_row * panel_width;
    for (std::int64_t k = 0; k < run.length; ++k, weights += panel_width) {
      if constexpr (rows > 1) {
        prefetch_to_l2(upcoming);
        upcoming += upcoming_step;
      }
      add_products(sums, inputs, k, weights, panel_size);
    }
  }
  store_tile(pass, tile, sums);
}

template <class Weight, int rows, int vectors>
void multiply_equal_tiles(const Pass& pass, Tile& tile, std::int64_t count) {
  for (; count > 0; --count) {
    multiply_tile<Weight, rows, vectors>(pass, tile);
    tile.advance(rows);
  }
}

using TileFunction = void (*)(const Pass&, Tile&, std::int64_t);

template <class Weight, int rows = tile_rows, int vectors = most_vectors(rows)>
TileFunction tile_function(std::int64_t wanted_rows, std::int64_t wanted_vectors) {
  if constexpr (rows > 1) {
    if (wanted_rows < rows) return tile_function<Weight, rows - 1>(wanted_rows, wanted_vectors);
  }
  if constexpr (vectors > vector_step) {
    if (wanted_vectors <= vectors - vector_step) {
      return tile_function<Weight, rows, vectors - vector_step>(wanted_rows, wanted_vectors);
    }
  }
  return multiply_equal_tiles<Weight, rows, vectors>;
}

// Where each row of a block starts.
struct BlockRows {
  BlockRows(const Product& product, Range rows) : count(rows.size()) {
    for (std::int64_t done = 0; done < count;) {
      std::int64_t rest = rows.begin + done;
      const std::int64_t in_line = rest == 0 ? 0 : rest % product.grid[3];
      std::int64_t from = 0;
      std::int64_t to = 0;
      for (int axis = 3; rest != 0; rest /= product.grid[axis--]) {
        from += rest % product.grid[axis] * product.input_strides[axis];
        to += rest % product.grid[axis] * product.output_strides[axis];
      }
      const std::int64_t line_end = std::min(count, done + product.grid[3] - in_line);
      for (; done < line_end; ++done) {
        input[done] = std::exchange(from, from + product.input_strides[3]);
        output[done] = std::exchange(to, to + product.output_strides[3]);
      }
    }
  }

  std::int64_t count;
  std::int64_t input[Product::most_block_rows];
  std::int64_t output[Product::most_block_rows];
};

// While this pass computes from L2, its tiles share the fetching of the next from memory, which
// keeps the demand on memory even.
template <class Weight>
void run_pass(const Pass& pass, const BlockRows& rows, const Weight* next) {
  const std::int64_t vectors = ceil_div(pass.columns, lanes);
  Tile tile{.input_rows = rows.input, .output_rows = rows.output};
  if (rows.count == 1) return tile_function<Weight>(1, vectors)(pass, tile, 1);

  // Tiles of nearly equal height, since a last tile of one row would wait on latency.
  const std::int64_t tiles = ceil_div(rows.count, most_rows(vectors));
  const std::int64_t height = rows.count / tiles;
  const std::int64_t taller_tiles = rows.count % tiles;

  tile.panels = tile.panels_left = ceil_div(pass.columns, panel_width);
  const std::int64_t shares = std::max<std::int64_t>(1, tiles / tile.panels);
  tile.upcoming = reinterpret_cast<std::uintptr_t>(next);
  tile.upcoming_step = ceil_div(panel_width * std::int64_t{sizeof(Weight)}, shares);
  tile.share_bytes = pass.depth * tile.upcoming_step;
  tile.panel_bytes = pass.panel_size * sizeof(Weight);
  if (taller_tiles > 0) tile_function<Weight>(height + 1, vectors)(pass, tile, taller_tiles);
  tile_function<Weight>(height, vectors)(pass, tile, tiles - taller_tiles);
}

// Moves into the pass the leading runs that fit it.
void take_runs(Pass& pass, std::span<const Product::Run>& runs) {
  std::size_t count = 0;
  pass.depth = 0;
  while (count < runs.size() && pass.depth + runs[count].length <= Product::pass_depth) {
    pass.depth += runs[count++].length;
  }
  pass.runs = runs.first(count);
  runs = runs.subspan(count);
}

// `operands` already point at the instance.
template <class Weight>
void multiply_strips(const Product& product, const ProductOperands& operands, const Weight* matrix,
                     const BlockRows& rows, Range panels) {
  const SplitActivation activation(operands.activation);
  const std::int64_t panel_size = product.depth * panel_width;
  const bool ends_in_half_panel = halves_panels && rows.count > few_rows && panels.size() > 1 &&
                                  product.columns <= panels.end * panel_width - lanes;
  const Range whole{panels.begin, panels.end - (ends_in_half_panel ? 1 : 0)};
  const std::int64_t strips = ceil_div(whole.size(), strip_width(rows.count));
  for (std::int64_t index = 0; index < strips; ++index) {
    Range strip = whole.part(index, strips);
    if (index + 1 == strips) strip.end = panels.end;
    const std::int64_t column = strip.begin * panel_width;
    const Weight* weights = matrix + strip.begin * panel_size;
    Pass pass{.input = operands.input,
              .weights = weights,
              .panel_size = panel_size,
              .bias = operands.bias != nullptr ? operands.bias + column : nullptr,
              .addend = operands.residual != nullptr ? operands.residual + column : nullptr,
              .output = operands.output + column,
              .columns = std::min(strip.end * panel_width, product.columns) - column};
    std::span<const Product::Run> rest = product.runs;
    do {
      take_runs(pass, rest);
      pass.low = rest.empty() ? activation.low : -infinity;
      pass.high = rest.empty() ? activation.high : infinity;
      pass.takes_positive_part = rest.empty() && activation.takes_positive_part;
      // After the last strip comes another block of rows, or else the next instance's matrix.
      const bool starts_again = index + 1 == strips && product.row_blocks > 1;
      const std::int64_t next_panel = starts_again ? panels.begin : strip.end;
      run_pass(pass, rows,
               rest.empty() ? matrix + next_panel * panel_size
                            : weights + rest[0].weight_row * panel_width);
      pass.bias = nullptr;
      pass.addend = pass.output;
    } while (!rest.empty());
  }
}

// Rows that follow one another in memory are taken as one array.
void activate_rows(const Activation& activation, float* output, const BlockRows& rows,
                   std::int64_t columns) {
  for (std::int64_t first = 0, row = 1; row <= rows.count; ++row) {
    if (row < rows.count && rows.output[row] == rows.output[row - 1] + columns) continue;
    float* start = output + rows.output[first];
    apply(activation, start, start, (row - first) * columns);
    first = row;
  }
}

}  // namespace

void multiply_tiles(const Product& product, const Product::Instance& instance,
                    const ProductOperands& whole, Range row_range, Range panels) {
  ProductOperands operands = whole;
  operands.input += instance.input;
  operands.output += instance.output;
  if (operands.bias != nullptr) operands.bias += instance.bias;
  if (operands.residual != nullptr) operands.residual += instance.output;
  const std::int64_t matrix =
      instance.matrix * ceil_div(product.columns, panel_width) * product.depth * panel_width;

  const BlockRows rows(product, row_range);
  const void* const weights = whole.weights.data;
  if (whole.weights.dtype == DType::float16) {
    multiply_strips(product, operands, static_cast<const hwy::float16_t*>(weights) + matrix, rows,
                    panels);
  } else if (whole.weights.dtype == DType::bfloat16) {
    multiply_strips(product, operands, static_cast<const hwy::bfloat16_t*>(weights) + matrix, rows,
                    panels);
  } else {
    multiply_strips(product, operands, static_cast<const float*>(weights) + matrix, rows, panels);
  }
  if (SplitActivation(whole.activation).has_rest()) {
    const std::int64_t column = panels.begin * panel_width;
    activate_rows(whole.activation, operands.output + column, rows,
                  std::min(panels.end * panel_width, product.columns) - column);
  }
}

}  // namespace netlift::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace netlift::kernels {

HWY_EXPORT(multiply_tiles);

void multiply_block(const Product& product, const Product::Instance& instance,
                    const ProductOperands& operands, Range rows, Range panels) {
  HWY_DYNAMIC_DISPATCH(multiply_tiles)(product, instance, operands, rows, panels);
}

}  // namespace netlift::kernels
#endif
