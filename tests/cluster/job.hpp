// Hand-made ranks, built group by group.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "cluster/rank_layout.hpp"
#include "testing/analysis.hpp"

namespace rankscope::testing {

using RankSets = std::vector<std::vector<int>>;

class Job {
 public:
  /// Each rank r computes for 10 + r us in step 1.
  explicit Job(int size) {
    for (int id = 0; id < size; ++id) {
      RankProfile& rank = ranks_[id];
      rank.info.rank = id;
      rank.stepTimes = {{.step = 1, .computing = 10 + id}};
    }
  }

  RankProfile& operator[](int rank) { return ranks_.at(rank); }
  void drop(int rank) { ranks_.erase(rank); }

  /// Groups in which every member runs one `op`. Their hashes count up from 100. Without a role
  /// they are not in the metadata.
  Job& groups(const std::string& role, const RankSets& sets, const char* op = "hcom_allReduce_") {
    for (const std::vector<int>& members : sets) {
      const std::string hash = std::to_string(nextHash_++);
      for (int position = 0; const int rank : members) {
        addOp(rank, hash, op);
        if (!role.empty()) {
          ranks_.at(rank).metadata.groups.push_back({"g" + hash, hash, role, position++, members});
        }
      }
    }
    return *this;
  }

  Job& sizes(const ParallelSizes& recorded) {
    for (auto& entry : ranks_) entry.second.metadata.parallel = recorded;
    return *this;
  }

  OpSummary& addOp(int id, const std::string& hash, const char* name,
                   const std::vector<OpTransfer>& transfers = {}) {
    RankProfile& rank = ranks_.at(id);
    rank.opSummaries.push_back(
        {.step = 1,
         .name = rank.strings.intern(name),
         .group = rank.strings.intern(hash),
         .kind = opKind(name),
         .firstTransfer = static_cast<std::uint32_t>(rank.opTransfers.size()),
         .transferCount = static_cast<std::uint32_t>(transfers.size())});
    rank.opTransfers.insert(rank.opTransfers.end(), transfers.begin(), transfers.end());
    return rank.opSummaries.back();
  }

  /// In the group 100, between the local ranks `ends`.
  void addLink(int id, std::string_view name, std::pair<int, int> ends, double sizeMb = 0,
               double timeMs = 0) {
    RankProfile& rank = ranks_.at(id);
    rank.links.push_back({1, rank.strings.intern(name), rank.strings.intern("100"), Symbol(),
                          ends.first, ends.second, rank.strings.intern("HCCS"),
                          name.ends_with("total"), sizeMb, timeMs});
  }

  Topology topology() const {
    std::vector<RankInfo> infos;
    std::vector<cluster::RankLayout> layouts;
    for (const auto& entry : ranks_) {
      infos.push_back(entry.second.info);
      layouts.push_back(cluster::layoutOf(entry.second));
    }
    return cluster::assembleTopology(infos, layouts);
  }

  /// Uses up the ranks.
  Analysed run(const std::string& analysis) {
    std::vector<RankProfile> ranks;
    ranks.reserve(ranks_.size());
    for (auto& entry : ranks_) ranks.push_back(std::move(entry.second));
    return analyse(analysis, std::move(ranks));
  }

 private:
  std::map<int, RankProfile> ranks_;
  int nextHash_ = 100;
};

}  // namespace rankscope::testing
