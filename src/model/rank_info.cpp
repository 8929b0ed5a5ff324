#include "rankscope/rank_info.hpp"

#include <array>

namespace rankscope {

std::string_view nameOf(Producer producer) {
  constexpr std::array kNames{"PyTorch", "MindSpore", "msprof", "msMonitor", "GPU"};
  return kNames.at(static_cast<std::size_t>(producer));
}

std::string_view nameOf(DumpFormat format) {
  return format == DumpFormat::Db ? "db" : "text";
}

std::string_view nameOf(Level level) {
  constexpr std::array kNames{"unknown level", "Level0", "Level1", "Level2"};
  return kNames.at(static_cast<std::size_t>(level));
}

bool isExpertRole(std::string_view role) {
  return role == "exp" || role == "ep" || role == "mc2";
}

const GroupInfo* Metadata::groupByHash(std::string_view hash) const {
  for (const GroupInfo& group : groups) {
    if (group.hash == hash) return &group;
  }
  return nullptr;
}

const GroupInfo* Metadata::groupByRole(std::string_view role) const {
  for (const GroupInfo& group : groups) {
    if (group.role == role) return &group;
  }
  return nullptr;
}

}  // namespace rankscope
