#include "rankscope/analysis.hpp"

#include <algorithm>

namespace rankscope {

const Table* Finding::table(std::string_view name) const {
  for (const Table& candidate : tables) {
    if (candidate.schema().name == name) return &candidate;
  }
  return nullptr;
}

const RankInfo* Cluster::rankInfo(int rank) const {
  const std::span<const RankInfo> all = ranks();
  const auto found = std::partition_point(all.begin(), all.end(),
                                          [&](const RankInfo& info) { return info.rank < rank; });
  return found != all.end() && found->rank == rank ? &*found : nullptr;
}

std::vector<Message> Cluster::combine(const Bytes& request, int round) {
  std::vector<Message> replies;
  combine(keys(round), request, round, [&](Message reply) { replies.push_back(std::move(reply)); });
  return replies;
}

}  // namespace rankscope
