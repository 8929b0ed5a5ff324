// Room for the rows of a large table.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace rankscope::input::events {

/// `rows.reserve(count)`, in huge pages where the system offers them. Memory of this size is mapped
/// anew for each rank, and faulting it in by small pages takes a fifth of the time to read one.
template <typename T>
void reserveLarge(std::vector<T>& rows, std::size_t count) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  rows.reserve(count);
  void* start = rows.data();
  std::size_t bytes = rows.capacity() * sizeof(T);
  if (bytes >= 8 * kHugePage && std::align(kHugePage, kHugePage, start, bytes) != nullptr) {
    madvise(start, bytes - bytes % kHugePage, MADV_HUGEPAGE);
  }
}

}  // namespace rankscope::input::events
