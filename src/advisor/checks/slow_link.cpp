// The diagnosis's verdicts on links and groups, beside every rank's bandwidths.
#include <map>
#include "advisor/check.hpp"
#include "advisor/checks/shared/verdicts.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"slow link", "慢链路分析"};

struct Moved {
  double mb = 0;
  double ms = 0;

  void add(const OpTransfer* transfer) {
    if (transfer == nullptr) return;
    mb += transfer->sizeMb;
    ms += transfer->timeMs;
  }
  double bandwidth() const { return ratio(mb, ms); }
  void serialize(auto& archive) { archive(mb, ms); }
};

struct Traffic {
  StepId step = kNoStep;
  int rank = 0;
  Moved rdma{};
  Moved sdma{};

  void serialize(auto& archive) { archive(step, rank, rdma, sdma); }
};

Text rangeOf(const std::vector<Traffic>& rows, Moved Traffic::*transport, const char* name) {
  std::vector<double> bandwidths;
  for (const Traffic& row : rows) {
    if ((row.*transport).mb > 0) bandwidths.push_back((row.*transport).bandwidth());
  }
  if (bandwidths.empty()) return tr("Nothing moves over {}.", "没有经 {} 传输的数据。", name);
  const Statistics s = summarize(std::move(bandwidths));
  return tr("{} bandwidth by rank and step is {:.4f} GB/s on average, from {:.4f} to {:.4f}.",
            "各 rank 各迭代的 {} 带宽平均为 {:.4f} GB/s，最低 {:.4f}，最高 {:.4f}。", name, s.mean,
            s.min, s.max);
}

void showTraffic(JobView& job) {
  const std::vector<Traffic> rows = rowsByStep<Traffic>(job);
  Columns columns{integerColumn("step"), integerColumn("rank_id")};
  for (const char* name : {"RDMA", "SDMA"}) {
    for (const char* measure : {"bandwidth(GB/s)", "size(mb)", "time(ms)"}) {
      columns.push_back(realColumn(fmt::format("{} {}", name, measure)));
    }
  }
  Evidence evidence = sheetOf(kTitle, std::move(columns));
  for (const auto& [step, rank, rdma, sdma] : rows) {
    evidence.rows.add(stepCell(step), rank, rdma.bandwidth(), roundTo(rdma.mb, 6),
                      roundTo(rdma.ms, 6), sdma.bandwidth(), roundTo(sdma.mb, 6),
                      roundTo(sdma.ms, 6));
  }
  job.show(
      rangeOf(rows, &Traffic::rdma, "RDMA") + Text{" ", ""} + rangeOf(rows, &Traffic::sdma, "SDMA"),
      std::move(evidence));
}

class SlowLink final : public Check {
 public:
  Bytes summarize(const RankView& rank) const override {
    std::map<StepId, Traffic> steps;
    for (const OpSummary& op : rank->opSummaries) {
      Traffic& traffic =
          steps.try_emplace(op.step, Traffic{op.step, rank->info.rank}).first->second;
      traffic.rdma.add(rank.transfer(op, Transport::Rdma));
      traffic.sdma.add(rank.transfer(op, Transport::Sdma));
    }
    std::vector<Traffic> rows;
    rows.reserve(steps.size());
    for (const auto& [step, traffic] : steps) rows.push_back(traffic);
    return pack(rows);
  }

  void conclude(JobView& job) const override {
    if (job.summaries().size() > 1) showTraffic(job);
    using diagnosis::Kind;
    fireVerdicts(job, {Kind::Link, Kind::Network, Kind::Group}, {diagnosis::Subject::Links},
                 tr("slow link evidence", "慢链路依据"));
  }
};

const CheckRegistration<SlowLink> registration({
    .name = "slow_link",
    .dimension = Dimension::Overall,
    .title = kTitle,
    .needs = Part::OpSummaries,
});

}  // namespace
}  // namespace rankscope::advisor
