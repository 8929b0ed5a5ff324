#include "rankscope/matching.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <utility>

namespace rankscope {

std::uint64_t nameKey(std::string_view opName) {
  return std::hash<std::string_view>{}(opName);
}

std::vector<std::vector<OpRef>> matchCollectives(std::span<const Member> members) {
  struct Named {
    std::vector<std::size_t> instances;  ///< of this name, in order
    std::uint32_t lastMember = 0;
    std::size_t seen = 0;  ///< by that member
  };
  std::vector<std::vector<OpRef>> instances;
  tsl::robin_map<std::uint64_t, Named> byName;
  for (std::uint32_t member = 0; member < members.size(); ++member) {
    for (std::uint32_t op = 0; op < members[member].ops.size(); ++op) {
      const TimedOp& timed = members[member].ops[op];
      if (isPointToPoint(timed.kind)) continue;
      Named& named = byName[timed.name];
      if (std::exchange(named.lastMember, member) != member) named.seen = 0;
      if (named.seen == named.instances.size()) {
        named.instances.push_back(instances.size());
        instances.emplace_back().reserve(std::min<std::size_t>(members.size() - member, 64));
      }
      instances[named.instances[named.seen++]].push_back({member, op});
    }
  }
  return instances;
}

}  // namespace rankscope
