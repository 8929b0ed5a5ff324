#include "recipes/data/edits.hpp"

#include <algorithm>
#include <map>

#include "rankscope/phases.hpp"
#include "recipes/data/destination.hpp"

namespace rankscope::recipes {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDatabaseEdits = "database_edits";
constexpr std::array kEdits{Edit::CommOps, Edit::ConnectionIds, Edit::StepTasks};

template <typename T>
struct PerEdit : std::array<T, kEdits.size()> {
  T& operator[](Edit edit) { return this->at(static_cast<std::size_t>(edit)); }
  const T& operator[](Edit edit) const { return this->at(static_cast<std::size_t>(edit)); }
};

const EditRecipe& recipeOf(Edit edit) {
  return kEditRecipes.at(static_cast<std::size_t>(edit));
}

struct RankFacts {
  std::vector<std::string> pairingGroups;
  PipelineInfo pipeline;

  void serialize(auto& archive) { archive(pairingGroups, pipeline); }
};

/// What no rank can tell from its own dump.
struct JobFacts {
  std::vector<std::string> collidingGroups;
  PipelineInfo pipeline;          ///< of the first rank that names DualPipeV
  std::vector<int> sharingRanks;  ///< ascending: those whose database holds other ranks too

  void serialize(auto& archive) { archive(collidingGroups, pipeline, sharingRanks); }
};

std::vector<int> ranksSharingDatabases(std::span<const RankInfo> ranks) {
  const auto fileOf = [](const RankInfo& rank) { return std::pair(rank.hostUid, rank.database); };
  std::map<std::pair<std::string, std::string>, int> users;
  for (const RankInfo& rank : ranks) ++users[fileOf(rank)];
  std::vector<int> sharing;
  for (const RankInfo& rank : ranks) {
    if (users[fileOf(rank)] > 1) sharing.push_back(rank.rank);
  }
  return sharing;
}

void store(const PerEdit<Table>& rows, DatabaseEdit database) {
  if (!rows[Edit::CommOps].empty()) storeCommOps(rows[Edit::CommOps], database);
  if (!rows[Edit::ConnectionIds].empty()) storeConnectionIds(rows[Edit::ConnectionIds], database);
  if (!rows[Edit::StepTasks].empty()) database.replaceTable(rows[Edit::StepTasks]);
  database.commit();
}

void linkOrCopy(const std::string& from, const std::string& to) {
  std::error_code unsupported;
  fs::create_hard_link(from, to, unsupported);
  if (unsupported) fs::copy_file(from, to);
}

class DatabaseEdits final : public Analysis {
 public:
  explicit DatabaseEdits(const Settings& settings) : destination_(settings) {
    for (const Edit edit : kEdits) {
      isSelected_[edit] = std::ranges::count(settings.selected, recipeOf(edit).name) > 0;
    }
  }

  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    const std::set<std::string> groups = pairingGroups(rank);
    out.toRoot(RankFacts{{groups.begin(), groups.end()}, pipelineInfoOf(rank)});
  }

  void reduce(Cluster& cluster) override {
    JobFacts job{.sharingRanks = ranksSharingDatabases(cluster.ranks())};
    std::set<std::string> groups;
    std::vector<int> ranks;
    for (const Message& message : cluster.summaries()) {
      const auto facts = message.as<RankFacts>();
      groups.insert(facts.pairingGroups.begin(), facts.pairingGroups.end());
      if (!job.pipeline.isDualPipe) job.pipeline = facts.pipeline;
      if (mayGetRows(*cluster.rankInfo(message.rank), facts)) ranks.push_back(message.rank);
    }
    job.collidingGroups = collidingGroups(groups);

    const std::map<int, RowCounts> replies = write_.run(cluster, ranks, partsToRead(), job);
    if (replies.empty() && !ranks.empty()) {
      throw CannotRun(tr("no rank could be written", "所有 rank 均无法写入"),
                      tr("see the warnings above", "请查看上方的警告"));
    }
    for (const Edit edit : kEdits)
      totals[edit].where = destination_.describe(recipeOf(edit).folder);
    for (const auto& [rank, counts] : replies) {
      for (const Edit edit : kEdits) {
        const std::size_t rows = counts[static_cast<std::size_t>(edit)];
        totals[edit].rows += rows;
        totals[edit].ranks += rows > 0 ? 1 : 0;
      }
    }
  }

  PerEdit<EditTotals> totals{};

 private:
  /// By edit.
  using RowCounts = std::vector<std::size_t>;

  RowCounts write(const RankProfile& rank, const JobFacts& job, WorkerEmitter& out) const {
    const PerEdit<Table> rows = rowsOf(rank, job, out);
    if (rank.info.database.empty()) {
      writeAsCsv(rows, rank.info, out);
    } else if (!std::ranges::all_of(rows, &Table::empty)) {
      writeToDatabase(rows, rank.info, std::ranges::binary_search(job.sharingRanks, rank.info.rank),
                      out);
    }
    RowCounts counts(rows.size());
    std::ranges::transform(rows, counts.begin(), &Table::rowCount);
    return counts;
  }

  bool mayGetRows(const RankInfo& rank, const RankFacts& facts) const {
    const bool hasMarks = rank.present.has(Part::Marks);
    return (isSelected_[Edit::CommOps] && hasMarks && !rank.present.has(Part::CommOps)) ||
           (isSelected_[Edit::ConnectionIds] && rank.present.has(Part::CommTasks) &&
            !facts.pairingGroups.empty()) ||
           (isSelected_[Edit::StepTasks] && hasMarks);
  }

  Parts partsToRead() const {
    Parts parts;
    if (isSelected_[Edit::CommOps]) parts |= Part::Marks | Part::CommOps;
    if (isSelected_[Edit::ConnectionIds]) parts |= Part::CommTasks;
    if (isSelected_[Edit::StepTasks]) parts |= Part::Marks | Part::CommTasks | Part::EventSteps;
    return parts;
  }

  /// A pipeline chart also needs the ops and their pairs, from which its arrows are drawn.
  PerEdit<Table> rowsOf(const RankProfile& rank, const JobFacts& job, Emitter& out) const {
    PerEdit<Table> rows{};
    if (isSelected_[Edit::StepTasks]) rows[Edit::StepTasks] = stepTasksOf(rank, job.pipeline, out);
    const bool hasChart = !rows[Edit::StepTasks].empty();
    if ((isSelected_[Edit::CommOps] || hasChart) && !rank.info.present.has(Part::CommOps)) {
      rows[Edit::CommOps] = commOpsOfMarks(rank, out);
    }
    if (isSelected_[Edit::ConnectionIds] || hasChart) {
      rows[Edit::ConnectionIds] = connectionIdsOf(rank, job.collidingGroups, out);
    }
    return rows;
  }

  /// The one copy appears in the folder of each recipe that added to it.
  void writeToDatabase(const PerEdit<Table>& rows, const RankInfo& rank, bool isShared,
                       Emitter& out) const {
    if (destination_.isInPlace() && isShared) {
      throw Error(tr("it holds several ranks, whose rows would replace each other",
                     "其中含有多个 rank，各自的结果会相互覆盖"),
                  tr("leave out --in_place to get a copy for each",
                     "请去掉 --in_place，为每个 rank 生成一份副本"),
                  rank.database);
    }
    if (destination_.isInPlace() && !rank.database.starts_with(rank.path)) {
      throw Error(
          tr("it lies in an archive, which is never changed", "数据位于压缩包中，不会被修改"),
          tr("unpack it, or leave out --in_place", "请先解压，或去掉 --in_place"), rank.path);
    }
    if (destination_.isInPlace()) return store(rows, DatabaseEdit::inPlace(rank.database));

    const fs::path database = rank.database;
    const fs::path place = isShared ? ownFolder(rank) / database.filename() : database;
    std::string copy;
    for (const Edit edit : kEdits) {
      if (!isSelected_[edit] || rows[edit].empty()) continue;
      const std::string file =
          out.stageFile(destination_.mirrored(recipeOf(edit).folder, place, rank.rank));
      if (copy.empty()) {
        store(rows, DatabaseEdit::ofCopy(rank.database, copy = file));
      } else {
        linkOrCopy(copy, file);
      }
    }
  }

  void writeAsCsv(const PerEdit<Table>& rows, const RankInfo& rank, Emitter& out) const {
    for (const Edit edit : kEdits) {
      if (!isSelected_[edit] || rows[edit].empty()) continue;
      const fs::path file = ownFolder(rank) / (rows[edit].schema().name + ".csv");
      destination_.writeCsv([&](const auto& consume) { consume(rows[edit]); },
                            recipeOf(edit).folder, file, rank.rank, out);
    }
  }

  Destination destination_;
  PerEdit<bool> isSelected_{};
  Revisit<RowCounts(JobFacts)> write_{*this, std::bind_front(&DatabaseEdits::write, this)};
};

const Registration<DatabaseEdits> registration({
    .name = kDatabaseEdits,
    .wants = Part::CommOps,
    .options = {inPlaceOption()},
});

}  // namespace

AnalysisInfo asEditRecipe(Edit edit, AnalysisInfo info) {
  info.name = recipeOf(edit).name;
  info.options = {inPlaceOption()};
  const std::string anywhere = std::string(recipeOf(edit).folder) + "/*";
  info.files = {anywhere + ".db", anywhere + info.tables.front()->name + ".csv"};
  info.after = {kDatabaseEdits};
  return info;
}

EditTotals totalsOf(const Cluster& cluster, Edit edit) {
  const Finding& edits = cluster.finding(kDatabaseEdits);
  if (!edits.analysis) throw CannotRun(edits.obstacle.cause, edits.obstacle.remedy);
  return edits.as<DatabaseEdits>()->totals[edit];
}

}  // namespace rankscope::recipes
