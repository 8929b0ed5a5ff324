#include "rankscope/symbol.hpp"

#include <tsl/robin_set.h>

#include <algorithm>
#include <memory_resource>

namespace rankscope {

namespace {

/// An entry stands for its text, which keeps the index small enough for the processor's cache.
struct Slot {
  mutable const Symbol::Entry* entry;
};
struct ByText {
  using is_transparent = void;

  static std::string_view textOf(std::string_view text) { return text; }
  static std::string_view textOf(Slot slot) { return slot.entry->text; }
};
struct TextHash : ByText {
  std::size_t operator()(const auto& key) const {
    return std::hash<std::string_view>()(textOf(key));
  }
};
struct SameText : ByText {
  bool operator()(const auto& a, const auto& b) const { return textOf(a) == textOf(b); }
};

}  // namespace

struct StringPool::Storage {
  using Index = tsl::robin_set<Slot, TextHash, SameText, std::allocator<Slot>, /*StoreHash=*/true>;
  std::pmr::monotonic_buffer_resource arena{std::size_t{1} << 14};
  Index index{512};
};

StringPool::StringPool() : storage_(std::make_unique<Storage>()) {}
StringPool::StringPool(StringPool&&) noexcept = default;
StringPool& StringPool::operator=(StringPool&&) noexcept = default;
StringPool::~StringPool() = default;

Symbol StringPool::intern(std::string_view text) {
  // One look-up serves both cases: a new text's slot is then pointed at its copy.
  const Symbol::Entry given{text, static_cast<std::uint32_t>(size() + 1)};
  const auto [slot, isNew] = storage_->index.insert({&given});
  if (!isNew) return Symbol(slot->entry);
  try {
    void* memory =
        storage_->arena.allocate(sizeof(Symbol::Entry) + text.size(), alignof(Symbol::Entry));
    char* copy = static_cast<char*>(memory) + sizeof(Symbol::Entry);
    std::copy(text.begin(), text.end(), copy);
    slot->entry = new (memory) Symbol::Entry{{copy, text.size()}, given.index};
  } catch (const std::bad_alloc&) {
    storage_->index.erase(slot);
    throw;
  }
  return Symbol(slot->entry);
}

Symbol StringPool::find(std::string_view text) const {
  const auto found = storage_->index.find(text);
  return found == storage_->index.end() ? Symbol() : Symbol(found->entry);
}

std::size_t StringPool::size() const {
  return storage_->index.size();
}

}  // namespace rankscope
