#pragma once

#include <map>
#include <string>
#include <string_view>

namespace netlift::tensorflow {

/// The rows of a LevelDB table, with its checksums verified.
std::map<std::string, std::string> parse_leveldb_table(std::string_view image);

}  // namespace netlift::tensorflow
