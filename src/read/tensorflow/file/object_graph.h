#pragma once

#include <map>
#include <string>

#include "read/tensorflow/file/checkpoint.h"
#include "read/tensorflow/file/definitions.h"

// TensorFlow 2 stores a model's Python objects as a graph whose edges are attribute names, both in
// a SavedModel and in a checkpoint. `tf.saved_model.load` does not use the graph's restore op. It
// restores each variable from the checkpoint's object that the same path of names leads to.
namespace netlift::tensorflow {

/// The checkpoint key of each variable that a call in the main graph captures, by the index of the
/// variable's node.
std::map<int, std::string> keys_by_object_graph(const ModelDef& definitions,
                                                const Checkpoint& checkpoint);

}  // namespace netlift::tensorflow
