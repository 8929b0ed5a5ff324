#include "rankscope/analysis.hpp"

#include <algorithm>

#include "rankscope/phases.hpp"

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

void Analysis::combine(const Gathered& gathered, WorkerEmitter& out) const {
  if (!rounds_.empty()) rounds_.at(gathered.round)(gathered, out);
}

void Analysis::revisit(const RankProfile& rank, std::string_view request,
                       WorkerEmitter& out) const {
  if (!revisitors_.empty()) revisitors_.at(detail::Phase::placeIn(request))(rank, request, out);
}

int Analysis::addRound(Combiner combiner) {
  rounds_.push_back(std::move(combiner));
  return static_cast<int>(rounds_.size()) - 1;
}

std::size_t Analysis::addRevisitor(Revisitor revisitor) {
  revisitors_.push_back(std::move(revisitor));
  return revisitors_.size() - 1;
}

}  // namespace rankscope
