#include "base/files/child_process.h"

#include <unistd.h>

#include <cstdlib>

#include "base/host.h"
#include "netlift/error.h"
#include "support/tensors.h"

namespace netlift::files {
namespace {

using namespace std::chrono_literals;

std::vector<std::byte> received(std::size_t count, std::chrono::seconds limit,
                                const std::function<void(const ChildProcess::Send&)>& job) {
  std::vector<std::byte> bytes(count);
  ChildProcess("the reader", limit, job).receive(bytes);
  return bytes;
}

void hang(const ChildProcess::Send& /*send*/) { pause(); }

TEST(ChildProcess, SendsMoreThanAPipeHolds) {
  const Tensor numbers = test::counting({100'000});
  const auto bytes =
      received(numbers.bytes().size(), 60s, [&](const auto& send) { send(numbers.bytes()); });
  EXPECT_TRUE(std::ranges::equal(bytes, numbers.bytes()));
}

TEST(ChildProcess, RethrowsTheJobsErrorWithItsKind) {
  const auto job = [](const ChildProcess::Send&) { throw Error("too big", ErrorKind::limit); };
  EXPECT_THAT([&] { received(1, 60s, job); },
              ::testing::Throws<Error>(::testing::AllOf(
                  ::testing::Property(&Error::kind, ErrorKind::limit),
                  ::testing::Property(&Error::what, ::testing::StrEq("too big")))));
}

TEST(ChildProcess, ACrashOrAHangIsAnError) {
  EXPECT_REFUSED(received(1, 60s, [](const auto&) { std::abort(); }), "the reader crashed");
  EXPECT_REFUSED(received(1, 1s, hang), "did not finish within 1 seconds");
}

TEST(ChildProcess, AHostCanStopTheWait) {
  struct Stop {};
  const Host host({.poll = [] { throw Stop(); }});
  EXPECT_THROW(received(1, 600s, hang), Stop);
}

}  // namespace
}  // namespace netlift::files
