#include "base/text/printable.h"
#include "base/text/suggestion.h"
#include "support/tensors.h"

namespace netlift::test {
namespace {

TEST(Suggestion, OffersANearNameOrElseTheList) {
  const std::vector<std::string> names{"dense_1", "output"};
  EXPECT_EQ(suggestion("Dense1", names), "; did you mean \"dense_1\"?");
  EXPECT_EQ(suggestion("x", names), "; there are \"dense_1\" and \"output\"");
}

TEST(Printable, EscapesWhatCouldControlATerminalAndKeepsOtherUnicode) {
  EXPECT_EQ(printable("a\x1b[2J\xff r\xC3\xA9seau"), "a\\x1b[2J\\xff r\xC3\xA9seau");
}

}  // namespace
}  // namespace netlift::test
