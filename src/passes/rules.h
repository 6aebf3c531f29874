#pragma once

#include "compose/wire.h"
#include "graph/rewrite.h"

// The rewrites that `simplify` applies. Each returns the value that stands for the node's one
// output, or no value to keep the node.

namespace netlift::passes {

/// Drops a node that leaves its input as it is.
Wire skip_identity(const RewriteSite& site);

/// Reads a tensor's free sizes from the graph's inputs instead, so that the tensor can be fused.
/// It is right only if `free_sizes_hold_when_empty`.
Wire detach_shape_of(const RewriteSite& site);

/// Reads them from before the elementwise nodes and products that made the tensor. This frees
/// fewer tensors, but never looks past a Reshape, so it is always right.
Wire hoist_shape_of(const RewriteSite& site);

/// False if the free sizes that are inferred for a graph can be wrong when one of them is 0. A
/// Reshape for which 0 means "keep this size" is inferred as though no free size were 0.
bool free_sizes_hold_when_empty(const Graph& graph);

/// Makes those inferred sizes right: the Reshape declines where a free size of 0 would keep
/// another.
Wire check_copying_reshape(const RewriteSite& site);

/// Drops where(sizes == -1, 1, sizes), which PyTorch puts before an Expand, if no size is negative.
Wire skip_test_for_negative_size(const RewriteSite& site);

/// Gives a Reshape constant sizes where -1 can stand for its one free size.
Wire detach_reshape(const RewriteSite& site);

/// Moves a transpose past the node, towards another transpose that may cancel it.
Wire sink_transpose(const RewriteSite& site);

/// Turns a transpose that moves only axes of size 1 into a reshape.
Wire reshape_idle_transpose(const RewriteSite& site);

/// Reads straight from the tensors that were put in a list, where their places are constant.
Wire resolve_list(const RewriteSite& site);

/// Replaces an activation that is spelled out in arithmetic by one Activate.
Wire recognize_activation(const RewriteSite& site);

/// Replaces a layer, instance or RMS normalisation that is spelled out by a Normalize.
Wire recognize_normalization(const RewriteSite& site);

/// Replaces scaled dot-product attention, with its masks and the transposes around it, by an
/// Attention.
Wire recognize_attention(const RewriteSite& site);

/// Folds a constant scale or offset, as batch normalisation is, into the product before it.
Wire fold_affine(const RewriteSite& site);

/// Merges the dense layers that read one input and whose results a Concat joins.
Wire merge_products(const RewriteSite& site);

/// Computes arithmetic on float16 in float32, which has the kernels, and rounds the result.
Wire widen_half_floats(const RewriteSite& site);

/// Turns the product of a one-hot encoding and a constant matrix into a gather of that matrix's
/// rows.
Wire gather_one_hot_product(const RewriteSite& site);

/// Applies a function of rows that are gathered from a small constant table to the table instead.
Wire fold_into_table(const RewriteSite& site);

/// Folds zero padding into the window of a convolution or pooling.
Wire fold_padding(const RewriteSite& site);

}  // namespace netlift::passes
