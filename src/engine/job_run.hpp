// One job on the root: the pass over all ranks, then each analysis's reduce.
#pragma once

#include <set>

#include "engine/engine.hpp"
#include "rankscope/registry.hpp"

namespace rankscope::engine {

class JobRun final : public Cluster {
 public:
  JobRun(Engine& engine, int id, const Catalog& catalog, const JobRequest& request,
         std::vector<Notice>& notices);

  JobResult run();

  void emit(Table rows) override;
  void notify(Notice notice) override;
  std::string stageFile(std::string_view relative) override;
  std::span<const RankInfo> ranks() const override { return result_.ranks; }
  std::int64_t jobSize() const override { return jobSize_; }
  std::span<const Message> summaries() const override { return slots_[current_].summaries; }
  const Finding& finding(std::string_view analysis) const override;
  std::vector<std::string> keys(int round) const override;
  void combine(std::span<const std::string> keys, const Bytes& request, int round,
               const std::function<void(Message)>& onReply) override;
  std::vector<Message> revisit(std::span<const int> ranks, Parts parts,
                               const Bytes& request) override;
  Finding analyseOther(const Settings& asked, std::string_view analysis) override;
  void say(Text line) override;
  void tellAgent(std::string key, std::string json) override;

 private:
  /// The root's state of one analysis.
  struct Slot {
    const AnalysisInfo* info = nullptr;
    bool selected = false;  ///< else it runs only for the sake of another
    Finding* finding = nullptr;
    std::vector<Message> summaries{};
    std::map<int, std::set<std::string>> keysByRound{};
    std::size_t ranksMapped = 0;
    std::map<Part, std::vector<int>> ranksLacking{};
  };

  void mapRanks();
  void reduce(Slot& slot);
  void checkCoverage(const Slot& slot);
  void reportObstacles();
  void note(TaskResult& result);
  /// Whether the slot's rows only go to a sink that takes them encoded.
  bool takesEncoded(const Slot& slot) const;
  void store(Slot& slot, Table rows);
  void storeRowsOf(Slot& slot, Output& output);
  void runForCurrent(const Phase& phase, std::size_t count,
                     const std::function<Assignment(std::size_t)>& assignment,
                     const std::function<void(Message)>& onReply);

  Engine& engine_;
  int id_;
  const Catalog& catalog_;
  const JobRequest& request_;
  std::vector<Notice>& notices_;
  std::vector<Slot> slots_;
  std::set<std::string> keptTables_;
  std::int64_t jobSize_ = 0;
  std::size_t current_ = 0;  ///< the analysis whose `reduce` is running
  bool currentHasSpoken_ = false;
  JobResult result_;
};

}  // namespace rankscope::engine
