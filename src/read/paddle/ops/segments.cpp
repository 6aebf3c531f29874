#include <string>

#include "ops/require.h"
#include "read/paddle/ops/table.h"

// Ops that reduce the rows which share an id: segments, and the messages of graph networks.
namespace netlift::paddle {
namespace {

// Row i of the `count` results reduces the rows whose id is i, and is zero if there are none.
Wire reduced_by_id(Wire rows, Wire ids, Wire count, const std::string& reduction) {
  using enum ops::ScatterND::Update;
  const Wire zeros = expand(rows.scalar(0), {count, sizes_of(rows, 1, rows.rank())});
  if (reduction == "MAX" || reduction == "MIN") {
    // A minimum or maximum can start from any one of its rows.
    return put_slices(put_slices(zeros, 0, ids, rows), 0, ids, rows,
                      reduction == "MAX" ? max : min);
  }
  const Wire sums = put_slices(zeros, 0, ids, rows, add);
  if (reduction == "SUM") return sums;
  require(reduction == "MEAN", "the reduction \"", reduction, "\" is not supported");
  return sums / along(maximum(cast(bincount(ids, count), rows.dtype()), 1), 0, rows.rank());
}

Wire id_list(OpReader& op, std::string_view slot) {
  const Wire ids = int64(reshape(op.input(slot), {-1}));
  return emit(ops::Require{"an id is negative"}, {ids, ids >= 0});
}

Wire segment_pool(OpReader& op) {
  const Wire given = id_list(op, "SegmentIds");
  const Wire ids = emit(ops::Require{"the ids of segments must be sorted"},
                        {given, slice(given, 0, 0, -1) <= slice(given, 0, 1)});
  const Wire count = maximum(reduce_all(Reduction::max, ids) + 1, 0);
  return reduced_by_id(op.input(), ids, count, op.string("pooltype", "SUM"));
}

// The features of the node at one end of each edge.
Wire at_edges(OpReader& op, std::string_view nodes, std::string_view ends) {
  return take(op.input(nodes), id_list(op, ends));
}

Wire message_of(OpReader& op, Wire a, Wire b) {
  require(a.rank() == b.rank(), "features of the shapes ", a.shape(), " and ", b.shape(),
          " do not make a message");
  return op.choice("message_op", {"ADD", "MUL"}) == 0 ? a + b : a * b;
}

Wire send_and_receive(OpReader& op) {
  Wire messages = at_edges(op, "X", "Src_index");
  if (const Wire edges = op.optional_input("Y")) messages = message_of(op, messages, edges);
  const Wire wanted = op.scalar("Out_size out_size", DType::int64, 0);
  return reduced_by_id(messages, id_list(op, "Dst_index"),
                       select(wanted > 0, wanted, length_of(op.input(), 0)),
                       op.string("reduce_op", "SUM"));
}

Wire send_from_both_ends(OpReader& op) {
  return message_of(op, at_edges(op, "X", "Src_index"), at_edges(op, "Y", "Dst_index"));
}

}  // namespace

OpFamily segment_ops() {
  return {
      {"segment_pool", segment_pool, "X SegmentIds"},
      {"send_u_recv graph_send_recv", send_and_receive, "X Src_index Dst_index Out_size"},
      {"send_ue_recv graph_send_ue_recv", send_and_receive, "X Y Src_index Dst_index Out_size"},
      {"send_uv graph_send_uv", send_from_both_ends, "X Y Src_index Dst_index"},
  };
}

}  // namespace netlift::paddle
