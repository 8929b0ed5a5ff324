// A hash for keys made of several symbols of one pool.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "rankscope/symbol.hpp"

namespace rankscope {

/// Open addressing takes the low bits of a hash, so the small, dense indexes must be mixed well.
struct SymbolsHash {
  template <std::size_t N>
  std::size_t operator()(const std::array<Symbol, N>& key) const {
    std::uint64_t hash = 0;
    for (const Symbol symbol : key) hash = (hash + symbol.index()) * 0x9E3779B97F4A7C15;
    return hash >> 32;
  }
};

}  // namespace rankscope
