#include "rankscope/symbol.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <memory_resource>

namespace rankscope {

struct StringPool::Storage {
  using Index = tsl::robin_map<std::string_view, const Symbol::Entry*, std::hash<std::string_view>,
                               std::equal_to<>,
                               std::allocator<std::pair<std::string_view, const Symbol::Entry*>>,
                               /*StoreHash=*/true>;
  std::pmr::monotonic_buffer_resource arena{std::size_t{1} << 14};
  Index index{512};
};

StringPool::StringPool() : storage_(std::make_unique<Storage>()) {}
StringPool::StringPool(StringPool&&) noexcept = default;
StringPool& StringPool::operator=(StringPool&&) noexcept = default;
StringPool::~StringPool() = default;

Symbol StringPool::intern(std::string_view text) {
  if (const Symbol known = find(text)) return known;
  void* memory =
      storage_->arena.allocate(sizeof(Symbol::Entry) + text.size(), alignof(Symbol::Entry));
  char* copy = static_cast<char*>(memory) + sizeof(Symbol::Entry);
  std::copy(text.begin(), text.end(), copy);
  const auto* entry =
      new (memory) Symbol::Entry{{copy, text.size()}, static_cast<std::uint32_t>(size() + 1)};
  storage_->index.emplace(entry->text, entry);
  return Symbol(entry);
}

Symbol StringPool::find(std::string_view text) const {
  const auto found = storage_->index.find(text);
  return found == storage_->index.end() ? Symbol() : Symbol(found->second);
}

std::size_t StringPool::size() const {
  return storage_->index.size();
}

}  // namespace rankscope
