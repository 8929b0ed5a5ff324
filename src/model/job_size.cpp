#include "model/job_size.hpp"

#include <algorithm>

namespace rankscope {

std::int64_t jobSizeKnownTo(const RankProfile& rank) {
  int last = rank.info.rank;
  if (rank.metadata.parallel) last = std::max(last, rank.metadata.parallel->world - 1);
  for (const GroupInfo& group : rank.metadata.groups) {
    for (const int member : group.ranks) last = std::max(last, member);
  }
  return std::int64_t{last} + 1;
}

std::vector<int> absentRanks(std::int64_t jobSize, const std::function<bool(int rank)>& isPresent) {
  constexpr std::size_t kMostListed = 100'000;
  std::vector<int> absent;
  for (int rank = 0; rank < jobSize && absent.size() < kMostListed; ++rank) {
    if (!isPresent(rank)) absent.push_back(rank);
  }
  return absent;
}

}  // namespace rankscope
