// Interned strings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

namespace rankscope {

/// A string owned by a `StringPool`, or absent. Symbols of one pool are equal exactly when their
/// texts are; across pools (ranks), compare `view()`.
class Symbol {
 public:
  struct Entry {
    std::string_view text;
    std::uint32_t index;
  };

  Symbol() = default;
  explicit Symbol(const Entry* entry) : entry_(entry) {}

  explicit operator bool() const { return entry_ != nullptr; }
  /// The text, valid while the pool lives; empty if absent.
  std::string_view view() const { return viewOr({}); }
  std::string_view viewOr(std::string_view absent) const { return entry_ ? entry_->text : absent; }
  /// 0 if absent, else 1 to `StringPool::size()`: an index for per-string arrays.
  std::uint32_t index() const { return entry_ ? entry_->index : 0; }

  bool operator==(const Symbol&) const = default;

 private:
  const Entry* entry_ = nullptr;
};

/// Moving a pool keeps its symbols valid. Not thread-safe.
class StringPool {
 public:
  StringPool();
  StringPool(StringPool&&) noexcept;
  StringPool& operator=(StringPool&&) noexcept;
  ~StringPool();

  Symbol intern(std::string_view text);
  /// Absent if `text` was never interned.
  Symbol find(std::string_view text) const;
  std::size_t size() const;

 private:
  struct Storage;
  std::unique_ptr<Storage> storage_;
};

}  // namespace rankscope

template <>
struct std::hash<rankscope::Symbol> {
  std::size_t operator()(rankscope::Symbol symbol) const noexcept { return symbol.index(); }
};
