#include "model/dump_kinds.hpp"

#include <fmt/core.h>

namespace rankscope {

std::set<std::string> kindsOf(std::span<const RankInfo> ranks) {
  std::set<std::string> kinds;
  for (const RankInfo& rank : ranks) {
    std::string kind = fmt::format("{} {}", nameOf(rank.producer), nameOf(rank.format));
    if (rank.level != Level::Unknown) kind += fmt::format(" {}", nameOf(rank.level));
    kinds.insert(std::move(kind));
  }
  return kinds;
}

}  // namespace rankscope
