#include "base/allocate.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

#include <new>

#include "base/budget.h"
#include "base/fail.h"

namespace netlift {

std::shared_ptr<std::byte> allocate(std::int64_t bytes) {
  const auto alignment = static_cast<std::align_val_t>(bytes >= huge_page ? huge_page : cache_line);
  const Budget::Account account = Budget::account_for(bytes);
  void* memory = ::operator new(bytes, alignment, std::nothrow);
  require(memory != nullptr, ErrorKind::limit, "not enough memory: ", bytes, " bytes are needed");
#ifdef __linux__
  // Huge pages are faster: each 4 KiB page costs a page fault on first use, and later a TLB miss
  // and a restart of the hardware prefetcher.
  if (bytes >= huge_page) madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
#endif
  if (account) *account += bytes;
  return {static_cast<std::byte*>(memory), [=](std::byte* owned) {
            ::operator delete(owned, alignment);
            if (account) *account -= bytes;
          }};
}

}  // namespace netlift
