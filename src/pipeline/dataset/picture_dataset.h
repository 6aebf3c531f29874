#pragma once

#include <string>

#include "pipeline/dataset/dataset.h"

namespace netlift::pipeline {

/// Lists the pictures under `root`. Each of its subfolders is a class.
Dataset list_picture_dataset(const std::string& root, const Warn& warn);

}  // namespace netlift::pipeline
