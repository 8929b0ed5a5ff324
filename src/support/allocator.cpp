#include "support/allocator.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <memory>

namespace rankscope {

void keepFreedMemory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

void returnFreedMemory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void preferHugePages(void* block, std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  if (bytes >= 8 * kHugePage && std::align(kHugePage, kHugePage, block, bytes) != nullptr) {
    madvise(block, bytes - bytes % kHugePage, MADV_HUGEPAGE);
  }
}

}  // namespace rankscope
