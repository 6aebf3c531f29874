#include "base/host.h"

#include <utility>

namespace netlift {
namespace {

thread_local const Host* current_host = nullptr;

}  // namespace

Host::Host(Hooks hooks) : hooks_(hooks), outer_(std::exchange(current_host, this)) {}

Host::~Host() { current_host = outer_; }

bool Host::is_present() { return current_host != nullptr; }

bool Host::isolates_readers() { return is_present() && current_host->hooks_.isolates_readers; }

void Host::poll() {
  if (is_present() && current_host->hooks_.poll != nullptr) current_host->hooks_.poll();
}

void Host::detach() {
  if (is_present() && current_host->hooks_.detach != nullptr) current_host->hooks_.detach();
}

}  // namespace netlift
