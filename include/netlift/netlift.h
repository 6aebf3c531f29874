/// netlift opens a trained network exactly as its framework saved it, and runs it.
///
///     auto model = netlift::Model::load("digits.keras");
///     netlift::Session session(model);
///     auto scores = session.run(image);
///
/// A Model is the file: immutable, and shared by any number of threads. A Session runs it, and
/// belongs to one thread at a time. Whatever netlift cannot answer correctly it refuses by
/// throwing netlift::Error; it never prints, exits or aborts.
#pragma once

#include "netlift/convert.h"
#include "netlift/custom_layer.h"
#include "netlift/dtype.h"
#include "netlift/error.h"
#include "netlift/files.h"
#include "netlift/latency.h"
#include "netlift/layer.h"
#include "netlift/model.h"
#include "netlift/options.h"
#include "netlift/results.h"
#include "netlift/session.h"
#include "netlift/tensor.h"
#include "netlift/train.h"
#include "netlift/version.h"
#include "netlift/view.h"
