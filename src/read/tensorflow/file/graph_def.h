#pragma once

#include <map>
#include <string>
#include <vector>

#include "read/tensorflow/file/definitions.h"

namespace netlift::tensorflow {

namespace schema {
class Graph;
}

/// The names of the outputs of the ops that a MetaGraph describes, where each is one tensor.
using OutputNames = std::map<std::string, std::vector<std::string>>;

/// Fills in the body and the functions, and takes the weights out of `graph`.
void decode_graph(schema::Graph& graph, OutputNames described, Definitions& definitions);

}  // namespace netlift::tensorflow
