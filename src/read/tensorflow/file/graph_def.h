#pragma once

#include <map>
#include <string>
#include <vector>

#include "read/protobuf/large_fields.h"
#include "read/tensorflow/file/definitions.h"

namespace netlift::tensorflow {

namespace schema {
class Graph;
}

/// The names of each op's outputs, from a MetaGraph's list of ops. Ops with a list among their
/// outputs are left out.
using OutputNames = std::map<std::string, std::vector<std::string>>;

/// Fills in the main graph and the functions. It moves the weights out of `graph`.
void decode_graph(schema::Graph& graph, const protobuf::LargeFields& large_fields,
                  OutputNames described, ModelDef& definitions);

}  // namespace netlift::tensorflow
