// Ops on the diagonals of matrices. The main diagonal has the number 0, and those above it count
// up.

#include "compose/coordinates.h"
#include "read/tensorflow/ops/common.h"
#include "read/tensorflow/ops/table.h"

namespace netlift::tensorflow {
namespace {

using ops::diagonal_numbers;

Wire band_part(Call& call) {
  const Wire diagonals = diagonal_numbers(length_of(call[0], -2), length_of(call[0], -1));
  const auto is_within = [](Wire distance, Wire limit) {
    return either(compare(Relation::less, limit, 0),
                  compare(Relation::less_equal, distance, int64(limit)));
  };
  return select(both(is_within(-diagonals, call[1]), is_within(diagonals, call[2])), call[0],
                call.scalar(call[0].dtype(), 0));
}

Wire at_least_zero(Wire x) { return maximum(x, x.scalar(0)); }

Wire merge_last_two(Wire x) {
  require(rank_of(x) >= 2, "expected matrices but found the shape ", x.shape());
  return merge_axes(x, x.rank() - 2, x.rank());
}

// The diagonals from `highest` down to `lowest` are packed as the rows of a matrix, or as a vector
// if there is one. Those that are shorter than the longest are padded at one end.
struct Band {
  Band(Call& call, int operand) {
    const int alignment =
        call.node.op.ends_with("V3")
            ? call.choice("align", {"RIGHT_LEFT", "RIGHT_RIGHT", "LEFT_RIGHT", "LEFT_LEFT"})
            : 3;
    pads_upper_in_front = alignment < 2;
    pads_lower_in_front = alignment == 1 || alignment == 2;
    if (call.size() <= operand) return;
    const Axes bounds = call.known(operand, "diagonals");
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
    return minimum(rows - at_least_zero(-numbers), columns - at_least_zero(numbers));
  }

  Wire longest(Wire rows, Wire columns) const {
    return minimum(rows + std::min(highest, 0.0), columns - std::max(lowest, 0.0));
  }

  // The padding in front of each of these diagonals.
  Wire indent(Wire numbers, Wire rows, Wire columns) const {
    const auto applies = [&](bool pads, Relation relation) {
      return int64(compare(relation, numbers, 0)) * (pads ? 1 : 0);
    };
    return (longest(rows, columns) - length(numbers, rows, columns)) *
           maximum(applies(pads_upper_in_front, Relation::greater_equal),
                   applies(pads_lower_in_front, Relation::less_equal));
  }

  // The matrices `rest` with these packed diagonals put in.
  Wire unpacked(Wire packed, Wire rows, Wire columns, Wire rest) const {
    const Wire width = longest(rows, columns);
    packed = provided(packed, compare(Relation::equal, length_of(packed, -1), width),
                      "the diagonals' length does not suit the matrices");
    const Wire numbers = diagonal_numbers(rows, columns);
    const Wire is_inside = both(compare(Relation::greater_equal, numbers, lowest),
                                compare(Relation::less_equal, numbers, highest));
    const Wire places = (highest - numbers) * width + indent(numbers, rows, columns) +
                        count_to(columns) - at_least_zero(numbers);
    const Wire flat = lowest == highest ? packed : merge_last_two(packed);
    return select(is_inside, take(flat, select(is_inside, places, places.scalar(0)), -1), rest);
  }
};

Wire make_diagonals(Call& call) {
  const Band band(call, 1);
  const Wire length = length_of(call[0], -1);
  if (call.size() == 1) return band.unpacked(call[0], length, length, call[0].scalar(0));
  const Wire least_rows = length - std::min(band.highest, 0.0);
  const Wire least_columns = length + std::max(band.lowest, 0.0);
  // A size of -1 is the least that will do, but if both are, the matrices are square.
  const auto is_open = [&](int operand) { return compare(Relation::less, call[operand], 0); };
  const auto size = [&](int operand, Wire least) {
    return select(both(is_open(2), is_open(3)), maximum(least_rows, least_columns),
                  select(is_open(operand), least, int64(call[operand])));
  };
  return band.unpacked(call[0], size(2, least_rows), size(3, least_columns), call[4]);
}

Wire set_diagonals(Call& call) {
  return Band(call, 2).unpacked(call[1], length_of(call[0], -2), length_of(call[0], -1), call[0]);
}

Wire take_diagonals(Call& call) {
  const Band band(call, 1);
  const Wire rows = length_of(call[0], -2);
  const Wire columns = length_of(call[0], -1);
  const bool is_single = band.lowest == band.highest;
  const Wire numbers =
      is_single
          ? rows.scalar(band.lowest)
          : unsqueeze(band.highest - count_to(rows.scalar(band.highest - band.lowest + 1)), {1});
  const Wire steps = count_to(band.longest(rows, columns)) - band.indent(numbers, rows, columns);
  const Wire places = (steps + at_least_zero(-numbers)) * columns + steps + at_least_zero(numbers);
  const Wire flat = merge_last_two(call[0]);
  if (is_single) {
    call.ignore_operands(2, 3);  // The padding, of which a lone diagonal has none.
    return take(flat, places, -1);
  }
  const Wire is_inside = both(compare(Relation::greater_equal, steps, 0),
                              compare(Relation::less, steps, Band::length(numbers, rows, columns)));
  return select(is_inside, take(flat, select(is_inside, places, places.scalar(0)), -1), call[2]);
}

// These two see a tensor of twice the rank as one square matrix.

Wire make_tensor_diagonal(Call& call) {
  const Wire flat = reshape(call[0], {-1});
  const Wire length = length_of(flat, 0);
  const Wire is_diagonal = compare(Relation::equal, diagonal_numbers(length, length), 0);
  return reshape(select(is_diagonal, flat, flat.scalar(0)), {shape_of(call[0]), shape_of(call[0])});
}

Wire take_tensor_diagonal(Call& call) {
  const int half = rank_of(call[0]) / 2;
  const Wire sizes = sizes_of(call[0], 0, half);
  const Wire length = reduce(Reduction::product, sizes, {0});
  const Wire flat = reshape(reshape(call[0], {sizes, sizes}), {-1});
  return reshape(take(flat, count_to(length) * (length + 1)), {sizes});
}

}  // namespace

Table diagonal_ops() {
  return {
      {"Diag", make_tensor_diagonal},       {"DiagPart", take_tensor_diagonal},
      {"MatrixBandPart", band_part},        {"MatrixDiag", make_diagonals},
      {"MatrixDiagPart", take_diagonals},   {"MatrixDiagPartV2", take_diagonals},
      {"MatrixDiagPartV3", take_diagonals}, {"MatrixDiagV2", make_diagonals},
      {"MatrixDiagV3", make_diagonals},     {"MatrixSetDiag", set_diagonals},
      {"MatrixSetDiagV2", set_diagonals},   {"MatrixSetDiagV3", set_diagonals},
  };
}

}  // namespace netlift::tensorflow
