#pragma once

#include <string>
#include <vector>

#include "base/files/path.h"

// Finding a model's files, none of which has a magic number or a fixed name.
namespace netlift::caffe2 {

/// True if the file starts like a net that has at least one op, in the binary or the text encoding.
bool is_net(const files::Path& file);

/// The names of the folder's predict nets. One that is there in both encodings is listed once.
std::vector<std::string> predict_nets_in(const files::Path& folder);

/// The init net beside a predict net; an empty path if there is none.
files::Path init_net_beside(const files::Path& predict_net);

}  // namespace netlift::caffe2
