#pragma once

#include <string>
#include <variant>
#include <vector>

#include "cli/commands.h"
#include "io/pictures/input.h"
#include "io/pictures/output.h"
#include "io/tables/table.h"
#include "netlift/model.h"

// The meaning of the words on a command line.
namespace netlift::cli {

/// A word of the form `[NAME=]VALUE`.
struct Assignment {
  std::string name;
  std::string value;
};
Assignment split_name(const std::string& word);

/// The items, trimmed.
std::vector<std::string_view> split_at_commas(std::string_view list);

LoadOptions load_options_of(const Request& request);
io::TableOptions table_options_of(const TableRequest& request);
std::optional<io::PixelRange> pixel_range_of(const std::string& list);

io::Preprocessing preprocessing_of(const PictureRequest& request);
io::Resampling resampling_of(const PictureRequest& request);
io::Background background_of(const PictureRequest& request);

/// Fails if an option is for a kind of input that was not given, as it would have no effect.
void require_options_apply(const Request& request, bool has_pictures, bool has_table);

/// What a file that was named as `[NAME=]FILE` holds.
struct Given {
  using Table = std::shared_ptr<io::TableReader>;
  struct Folder {};

  /// Empty if its place among the others says what it is for.
  std::string name;
  std::string file;
  std::variant<Tensor, io::Picture, Table, Folder> content;
};

/// An input, an output or an inner tensor; null if the model has none of this name.
const TensorInfo* find_tensor(const Model& model, const std::string& name);

/// Reads the files. An archive with no NAME gives all its arrays, under their own names. If it has
/// only one, under a name that the model does not know, that is taken as having no name.
std::vector<Given> read_given(const std::vector<std::string>& words, const Model& model,
                              const Request& request);

/// Names whatever has no name after the `tensors` that are left, in order. `noun` is what they
/// are, and `option` what gave them.
void name_the_rest(std::vector<Given>& given, const std::vector<TensorInfo>& tensors,
                   std::string_view noun, std::string_view option);

/// Fails if writing `target` would replace a file that the request, or `also_read`, reads.
void require_not_read(const std::string& target, const Request& request,
                      const std::string& also_read = {});

/// Fails if `target` holds something that is not ONNX, by its name or its content.
void require_free_for_onnx(const std::string& target);

}  // namespace netlift::cli
