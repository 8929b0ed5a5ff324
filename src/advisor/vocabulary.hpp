// Names as numbers, so that sequences of them compare quickly.
#pragma once

#include <cstdint>
#include <string_view>

#include "rankscope/symbol.hpp"

namespace rankscope::advisor {

class Vocabulary {
 public:
  using Word = std::uint32_t;

  /// From 1, and the same for the same name.
  Word add(std::string_view name) { return names_.intern(name).index(); }
  /// 0 for a name that was never added.
  Word find(std::string_view name) const { return names_.find(name).index(); }

 private:
  StringPool names_;
};

}  // namespace rankscope::advisor
