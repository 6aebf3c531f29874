#include <exception>

#include "base/files/staging.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/terminal.h"
#include "tools/store/catalog/address.h"

int main(int argc, char** argv) {
  using namespace netlift::cli;
  netlift::OptionSpelling::set_default(spell_as_flag);
  netlift::files::remove_staging_folders_on_signals();
  try {
    const Status status = execute(argc, argv);
    finish_output();
    return static_cast<int>(status);
  } catch (const std::exception& error) {
    // A database's URL that was typed in the wrong place is quoted back as a file or an unknown
    // word.
    print_refusal(netlift::store::without_passwords(error.what()));
    return static_cast<int>(Status::refused);
  }
}
