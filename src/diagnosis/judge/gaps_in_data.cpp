#include "diagnosis/judge/gaps_in_data.hpp"

#include <algorithm>

#include "model/job_size.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::diagnosis {
namespace {

/// Beyond what the ranks record, their ops and links show members and peers.
std::int64_t jobSizeOf(const Inquiry& inquiry) {
  int last = inquiry.peers.roles.rbegin()->first;
  if (inquiry.topology.sizes) last = std::max(last, inquiry.topology.sizes->world - 1);
  for (const Group& group : inquiry.peers.groups) {
    last = std::max({last, group.members.back(), static_cast<int>(group.globalRanks.size()) - 1});
  }
  for (const auto& entry : inquiry.steps) {
    for (const RankMeasure& measure : entry.second.ranks)
      last = std::max(last, measure.hccsPeers + measure.rdmaPeers);
  }
  return std::int64_t{last} + 1;
}

void noteAbsentRanks(Inquiry& inquiry, const Settings& settings) {
  const std::vector<int> absent =
      absentRanks(jobSizeOf(inquiry), [&](int rank) { return inquiry.peers.roles.contains(rank); });
  if (absent.empty()) return;
  inquiry.notes.push_back(
      tr("No step times of rank{0} {1} were read, so a fault there cannot be seen; ",
         "未读取到 rank {1} 的迭代耗时，无法发现其中的故障；{0:.0}", absent.size() > 1 ? "s" : "",
         rankRanges(absent)) +
      (settings.ranks.empty() ? tr("profile all ranks.", "请采集所有 rank。")
                              : tr("leave out --rank_list.", "请去掉 --rank_list。")));
}

}  // namespace

void noteGapsInData(Inquiry& inquiry, const Settings& settings) {
  std::vector<Text>& notes = inquiry.notes;
  noteAbsentRanks(inquiry, settings);
  if (inquiry.peers.roles.size() < 2) {
    notes.push_back(tr(
        "One rank has nothing to be compared with; `rankscope advisor all` examines it on its own.",
        "只有一个 rank，无法比较；可用 `rankscope advisor all` 单独分析。"));
    return;
  }
  const auto& cohorts = inquiry.peers.cohorts;
  if (std::all_of(cohorts.begin(), cohorts.end(),
                  [](const auto& cohort) { return cohort.size() < 2; })) {
    notes.push_back(
        tr("No two ranks run the same layers, so a slow device shows only in kernels that several "
           "stages share.",
           "没有两个 rank 运行相同的层，只能通过多个阶段共有的算子发现慢设备。"));
  }
  if (inquiry.steps.size() == 1) {
    notes.push_back(
        tr("One step cannot tell a lasting fault from a passing one; profile three or more.",
           "仅一个迭代无法区分持续故障与偶发问题；建议采集三个以上迭代。"));
  }

  std::size_t ops = 0;
  std::size_t unmatched = 0;
  double hiddenWait = 0;
  for (const auto& entry : inquiry.steps) {
    ops += entry.second.ops;
    unmatched += entry.second.unmatchedOps;
    for (const RankMeasure& measure : entry.second.ranks)
      hiddenWait = std::max(hiddenWait, measure.hiddenWait);
  }
  const std::span<const RankInfo> ranks = inquiry.cluster.ranks();
  if (ops == 0) {
    notes.push_back(
        tr("The dumps have no communication ops, so waiting was not followed and costs are rough; "
           "profile at Level1.",
           "数据中没有通信算子，无法追踪等待，代价仅为粗略估计；请使用 Level1 采集。"));
  } else if (std::none_of(ranks.begin(), ranks.end(),
                          [](const RankInfo& rank) { return rank.present.has(Part::Links); })) {
    notes.push_back(
        tr("Links were not recorded, so a slow one is known only by its group; profile at Level1.",
           "未记录链路，慢链路只能定位到通信域；请使用 Level1 采集。"));
  }
  if (hiddenWait > 0) {
    notes.push_back(
        tr("Devices sit idle for up to {:.1f} ms and resume together, so they wait for something "
           "that was not "
           "recorded, such as a barrier on the hosts; they are not blamed for it.",
           "多个设备空闲最长 {:.1f} ms 后同时恢复，说明它们在等待未被记录的事件（如主机侧 "
           "barrier）；不归咎于这些设备。",
           msFromNs(hiddenWait)));
  }
  if (unmatched * 20 > ops) {
    notes.push_back(
        tr("{} of {} communication ops have no counterpart on the other ranks, so costs may be too "
           "low; start "
           "profiling in the same step on all ranks.",
           "{1} 个通信算子中有 {0} 个在其他 rank 上找不到对应项，代价可能偏低；请在所有 rank "
           "的同一迭代开始采集。",
           unmatched, ops));
  }
}

}  // namespace rankscope::diagnosis
