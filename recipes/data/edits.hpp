// The three recipes that add to the ranks' profiler databases. Each works out its rows; one
// analysis that they all follow stores them, so that a database is copied once and changed in one
// transaction, however many of them run.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "rankscope/database_edit.hpp"
#include "rankscope/registry.hpp"

namespace rankscope::recipes {

enum class Edit : std::uint8_t { CommOps, ConnectionIds, StepTasks };

struct EditRecipe {
  const char* name;
  const char* folder;  ///< below the results folder
};

/// In the order of `Edit`.
inline constexpr std::array<EditRecipe, 3> kEditRecipes{
    {{"mstx2commop", "Mstx2Commop"}, {"p2p_pairing", "P2PPairing"}, {"pp_chart", "PPChart"}}};

/// `info` with the name, category, option, files and dependency of the recipe for `edit`.
AnalysisInfo asEditRecipe(Edit edit, AnalysisInfo info);

struct EditTotals {
  std::size_t rows = 0;
  std::size_t ranks = 0;  ///< those that got any
  Text where{};           ///< completes "written ..."
};

/// For the `reduce` of such a recipe. Throws `CannotRun` if no rank could be written.
EditTotals totalsOf(const Cluster& cluster, Edit edit);

// mstx2commop

/// A rank's `COMMUNICATION_OP` as its marks describe it, with text where the table holds ids.
Table commOpsOfMarks(const RankProfile& rank, Emitter& out);
void storeCommOps(const Table& ops, DatabaseEdit& database);

// p2p_pairing

/// The hashes of the groups in which `rank` sends or receives.
std::set<std::string> pairingGroups(const RankProfile& rank);
/// Those of `groups` that share their last three digits with another, sorted.
std::vector<std::string> collidingGroups(const std::set<std::string>& groups);
Table connectionIdsOf(const RankProfile& rank, const std::vector<std::string>& colliding,
                      Emitter& out);
void storeConnectionIds(const Table& ids, DatabaseEdit& database);

// pp_chart

/// What a job recorded about its pipeline; 0 where it did not.
struct PipelineInfo {
  bool isDualPipe = false;
  int microBatches = 0;
  int stages = 0;
  std::int64_t ranksPerStage = 0;

  void serialize(auto& archive) { archive(isDualPipe, microBatches, stages, ranksPerStage); }
};

PipelineInfo pipelineInfoOf(const RankProfile& rank);
Table stepTasksOf(const RankProfile& rank, const PipelineInfo& pipeline, Emitter& out);

}  // namespace rankscope::recipes
