// Ops on the diagonals of matrices. The main diagonal is number 0, and those above it are positive.

#include "compose/diagonal.h"
#include "compose/coordinates.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

Wire merge_last_two(Wire x) {
  require(rank_of(x) >= 2, "expected matrices but found the shape ", x.shape());
  return merge_axes(x, x.rank() - 2, x.rank());
}

// The diagonals from `highest` down to `lowest` are packed as the rows of a matrix, or as a vector
// if there is one. Those that are shorter than the longest are padded at one end.
struct Band {
  Band(NodeContext& node, int operand) {
    const int alignment =
        node.def.op.ends_with("V3")
            ? node.choice("align", {"RIGHT_LEFT", "RIGHT_RIGHT", "LEFT_RIGHT", "LEFT_LEFT"})
            : 3;
    pads_upper_in_front = alignment < 2;
    pads_lower_in_front = alignment == 1 || alignment == 2;
    if (node.size() <= operand) return;
    const Axes bounds = node.constant_integers(operand, "diagonals");
    require((bounds.size() == 1 || bounds.size() == 2) && bounds[0] <= bounds.back(),
            "the diagonals ", bounds, " are no band");
    lowest = static_cast<double>(bounds[0]);
    highest = static_cast<double>(bounds.back());
  }

  double lowest = 0;
  double highest = 0;
  bool pads_upper_in_front;
  bool pads_lower_in_front;

  static Wire length(Wire numbers, Wire rows, Wire columns) {
    return minimum(rows - maximum(-numbers, 0), columns - maximum(numbers, 0));
  }

  Wire longest(Wire rows, Wire columns) const {
    return minimum(rows + std::min(highest, 0.0), columns - std::max(lowest, 0.0));
  }

  // The padding in front of each of these diagonals.
  Wire leading_padding(Wire numbers, Wire rows, Wire columns) const {
    const auto applies = [&](bool pads, Relation relation) {
      return int64(compare(relation, numbers, numbers.scalar(0))) * (pads ? 1 : 0);
    };
    return (longest(rows, columns) - length(numbers, rows, columns)) *
           maximum(applies(pads_upper_in_front, Relation::greater_equal),
                   applies(pads_lower_in_front, Relation::less_equal));
  }

  // The matrices `rest`, with the band replaced by the packed diagonals.
  Wire unpacked(Wire packed, Wire rows, Wire columns, Wire rest) const {
    const Wire width = longest(rows, columns);
    packed = with_check(packed, equal(length_of(packed, -1), width),
                        "the diagonals' length does not suit the matrices");
    const Wire numbers = diagonal_offsets(rows, columns);
    const Wire is_inside = (numbers >= lowest) & (numbers <= highest);
    const Wire indices = (highest - numbers) * width + leading_padding(numbers, rows, columns) +
                         arange(columns) - maximum(numbers, 0);
    const Wire flat = lowest == highest ? packed : merge_last_two(packed);
    return select(is_inside, take_nonnegative(flat, only_where(is_inside, indices), -1), rest);
  }
};

Wire read_matrix_diag(NodeContext& node) {
  const Band band(node, 1);
  const Wire length = length_of(node[0], -1);
  if (node.size() == 1) return band.unpacked(node[0], length, length, node[0].scalar(0));
  const Wire least_rows = length - std::min(band.highest, 0.0);
  const Wire least_columns = length + std::max(band.lowest, 0.0);
  // A size of -1 means the smallest that fits the diagonals. If both sizes are -1, the matrices are
  // square.
  const auto is_open = [&](int operand) { return node[operand] < 0; };
  const auto size = [&](int operand, Wire least) {
    return select(is_open(2) & is_open(3), maximum(least_rows, least_columns),
                  select(is_open(operand), least, int64(node[operand])));
  };
  return band.unpacked(node[0], size(2, least_rows), size(3, least_columns), node[4]);
}

Wire read_matrix_set_diag(NodeContext& node) {
  return Band(node, 2).unpacked(node[1], length_of(node[0], -2), length_of(node[0], -1), node[0]);
}

Wire read_matrix_diag_part(NodeContext& node) {
  const Band band(node, 1);
  const Wire rows = length_of(node[0], -2);
  const Wire columns = length_of(node[0], -1);
  const bool is_single = band.lowest == band.highest;
  const Wire numbers =
      is_single
          ? rows.scalar(band.lowest)
          : unsqueeze(band.highest - arange(rows.scalar(band.highest - band.lowest + 1)), {1});
  const Wire steps =
      arange(band.longest(rows, columns)) - band.leading_padding(numbers, rows, columns);
  const Wire indices = (steps + maximum(-numbers, 0)) * columns + steps + maximum(numbers, 0);
  const Wire flat = merge_last_two(node[0]);
  if (is_single) {
    // This operand is the padding value, which a single diagonal does not need.
    node.ignore_operands(2, 3);
    return take_nonnegative(flat, indices, -1);
  }
  const Wire is_inside = (steps >= 0) & (steps < Band::length(numbers, rows, columns));
  return select(is_inside, take_nonnegative(flat, only_where(is_inside, indices), -1), node[2]);
}

// Diag and DiagPart treat a tensor of shape [s..., s...] as one square matrix.

Wire read_diag(NodeContext& node) {
  const Wire x = node[0];
  return reshape(diagonal_matrices(flatten(x), 0, x.scalar(0)), {shape_of(x), shape_of(x)});
}

Wire read_diag_part(NodeContext& node) {
  const int half = rank_of(node[0]) / 2;
  const Wire sizes = sizes_of(node[0], 0, half);
  const Wire length = reduce(Reduction::product, sizes, {0});
  return reshape(diagonal_of(reshape(reshape(node[0], {sizes, sizes}), {length, length})), {sizes});
}

}  // namespace

Family diagonal_ops() {
  return {
      {"Diag", read_diag},
      {"DiagPart", read_diag_part},
      {"MatrixBandPart", +[](NodeContext& c) { return band_part(c[0], int64(c[1]), int64(c[2])); }},
      {"MatrixDiag MatrixDiagV2 MatrixDiagV3", read_matrix_diag},
      {"MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3", read_matrix_diag_part},
      {"MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3", read_matrix_set_diag},
  };
}

}  // namespace netlift::tensorflow
