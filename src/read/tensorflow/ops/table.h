#pragma once

#include "read/tensorflow/node_context.h"

// Each of these is defined in the file of its name.
namespace netlift::tensorflow {

Table arithmetic_ops();
Table bit_ops();
Table color_ops();
Table convolution_ops();
Table ctc_ops();
Table diagonal_ops();
Table function_ops();
Table image_ops();
Table linear_algebra_ops();
Table list_ops();
Table gather_ops();
Table slicing_ops();
Table random_ops();
Table normalization_ops();
Table pooling_ops();
Table quantization_ops();
Table recurrent_ops();
Table reduction_ops();
Table scatter_ops();
Table segment_ops();
Table shape_ops();
Table signal_ops();
Table values_ops();
Table special_ops();
Table warp_ops();

/// Translates a node whose op is the name of one of the file's functions.
EdgeValues call_by_name(NodeContext& node);

}  // namespace netlift::tensorflow
