// The communication matrix of one group and step: totals, and local ranks made global.
#pragma once

#include <cereal/types/map.hpp>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "rankscope/analysis.hpp"
#include "rankscope/phases.hpp"
#include "rankscope/topology.hpp"

namespace rankscope::cluster {

struct MatrixRow {
  std::string name;  ///< `allreduce-top1`, or `Total Op Info`
  std::string opName;
  std::string transport;
  int source = 0;
  int destination = 0;
  bool additive = false;
  double sizeMb = 0;
  double timeMs = 0;

  void serialize(auto& archive) {
    archive(name, opName, transport, source, destination, additive, sizeMb, timeMs);
  }
};

struct GroupMatrix {
  StepId step = kNoStep;
  std::string group{};
  std::vector<MatrixRow> rows{};

  /// Drops the rows with an end that `globalRanks` does not name, and returns their number.
  std::size_t makeGlobal(std::span<const int> globalRanks);
  /// Sums the rows of one name and link, which arise where both ends of a link report it.
  void mergeRepeats();
  /// Appends a total for each link.
  void addTotals();

  void serialize(auto& archive) { archive(step, group, rows); }
};

/// The rank's links, with local ranks, by step and then by the group's hash.
std::vector<GroupMatrix> matricesOf(const RankProfile& rank);

/// `Group::globalRanks`, by the group's hash.
using GlobalRanks = std::map<std::string, std::vector<int>>;
GlobalRanks globalRanksOf(const Topology& topology);

/// Joins the `GroupMatrix`es that ranks sent to one key, once all ranks' self links are known: with
/// global ranks and totals. `unmapped` receives the number of rows dropped.
GroupMatrix gatherMatrix(const Received<GroupMatrix>& shares, const GlobalRanks& globalRanks,
                         std::size_t& unmapped);

/// Says that so many rows were dropped, if any were.
void reportUnmapped(std::size_t rows, Emitter& out);

}  // namespace rankscope::cluster
