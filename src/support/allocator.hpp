// All that rankscope asks of the memory allocator. What is particular to glibc does nothing
// elsewhere.
#pragma once

#include <cstddef>
#include <vector>

namespace rankscope {

/// Lets each rank reuse the memory of the last: mapping it anew takes a third of the time to read
/// one. For the whole process.
void keepFreedMemory();

/// Gives back what is kept, where the peak matters more than the time.
void returnFreedMemory();

/// Where the system offers them, and the block is too large to be reused anyway.
void preferHugePages(void* block, std::size_t bytes);

/// For the rows of a large table, which small pages take a fifth of the time of reading to fault
/// in.
template <typename T>
void reserveLarge(std::vector<T>& rows, std::size_t count) {
  rows.reserve(count);
  preferHugePages(rows.data(), rows.capacity() * sizeof(T));
}

}  // namespace rankscope
