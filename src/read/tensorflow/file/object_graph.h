#pragma once

#include <map>
#include <string>

#include "read/tensorflow/file/checkpoint.h"
#include "read/tensorflow/file/definitions.h"

// TensorFlow 2 stores the Python objects of a model as a graph whose edges are attribute names,
// both in a SavedModel and in a checkpoint. `tf.saved_model.load` restores a variable from the
// checkpoint's object that the same names lead to, and does not use the graph's restore op.
namespace netlift::tensorflow {

/// The checkpoint's key for each variable that a top-level call captures, by its node's number.
std::map<int, std::string> keys_by_object_graph(const Definitions& definitions,
                                                const Checkpoint& checkpoint);

}  // namespace netlift::tensorflow
