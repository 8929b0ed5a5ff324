#include "diagnosis/judge/coverage.hpp"

#include <algorithm>

#include "model/job_size.hpp"

namespace rankscope::diagnosis {
namespace {

bool hasPace(int rank, const DevicePaces& paces) {
  return paces.cube.contains(rank) || paces.memory.contains(rank) ||
         paces.acrossStages.contains(rank);
}

/// The ranks that share a step with another of their stage, and those that share one with any.
std::pair<std::set<int>, std::set<int>> ranksWithPeers(const Job& job) {
  std::set<int> inStage;
  std::set<int> inJob;
  for (const auto& [id, report] : job.steps) {
    std::map<int, int> counts;
    for (const RankMeasure& measure : report.ranks)
      counts[job.peers.of(measure.rank).cohort] += measure.computing > 0 ? 1 : 0;
    for (const RankMeasure& measure : report.ranks) {
      if (measure.computing > 0 && counts[job.peers.of(measure.rank).cohort] > 1)
        inStage.insert(measure.rank);
      if (measure.computing > 0 && report.ranks.size() > 1) inJob.insert(measure.rank);
    }
  }
  return {std::move(inStage), std::move(inJob)};
}

std::set<int> ranksWithLinks(const Job& job) {
  std::set<int> linked;
  for (const auto& entry : job.steps) {
    for (const LinkMeasure& link : entry.second.links)
      linked.insert({link.source, link.destination});
  }
  return linked;
}

Text noDeviceData() {
  return tr("its dump has no step times and no kernels", "其数据中没有迭代耗时和算子");
}

}  // namespace

Coverage coverageOf(const Job& job, const DevicePaces& paces, const Settings& settings,
                    bool notifies) {
  Coverage coverage{.jobRanks = job.size};
  const auto add = [&](int rank, Subject subject, const Text& reason) {
    const auto same = std::ranges::find(coverage.unjudged, reason, &Unjudged::reason);
    (same == coverage.unjudged.end() ? coverage.unjudged.emplace_back(Unjudged{{}, subject, reason})
                                     : *same)
        .ranks.push_back(rank);
  };
  const auto refuse = [&](int rank, const Text& reason) {
    add(rank, Subject::Compute, reason);
    if (notifies && !settings.step)
      job.cluster.notify({Severity::Unreadable,
                          rank,
                          {},
                          tr("not judged: {}", "未参与诊断：{}", reason),
                          settingFor(Part::StepTimes)});
  };
  const Text absent = settings.ranks.empty() ? tr("no dump of it was read; profile all ranks",
                                                  "未读取到其数据；请采集所有 rank")
                                             : tr("no dump of it was read; leave out --rank_list",
                                                  "未读取到其数据；请去掉 --rank_list");
  for (const int rank : absentRanks(
           coverage.jobRanks, [&](int rank) { return job.cluster.rankInfo(rank) != nullptr; }))
    add(rank, Subject::Compute, absent);

  const auto [inStage, inJob] = ranksWithPeers(job);
  const std::set<int> linked = ranksWithLinks(job);
  const Text noPeer =
      tr("no other rank runs the same layers or kernels; `rankscope advisor all` examines it on "
         "its own",
         "没有其他 rank 运行相同的层或算子；可用 `rankscope advisor all` 单独分析");
  const Text noHostPeer =
      tr("no other rank runs the same layers, and its host calls were not compared",
         "没有其他 rank 运行相同的层，且未比较其主机侧调用");
  const Text noHostCalls = tr(
      "its device idles more than its peers', and only host calls could tell whether that is a "
      "fault; profile with ProfilerActivity.CPU, and keep the profiler database or trace_view.json",
      "其设备比同类更空闲，只有主机侧调用才能判断是否为故障；请启用 "
      "ProfilerActivity.CPU，并保留数据库或 trace_view.json");
  const Text noLinks =
      tr("its links were not recorded, which needs Level1, or there are no similar links",
         "未记录其链路（需要 Level1），或没有可供比较的链路");
  for (const RankInfo& info : job.cluster.ranks()) {
    const int rank = info.rank;
    if (!job.peers.roles.contains(rank)) {
      refuse(rank, noDeviceData());
    } else if (!inJob.contains(rank) && job.peers.roles.size() > 1) {
      refuse(rank, tr("it has no computing in any step that another rank recorded",
                      "在其他 rank 采集的迭代中，该 rank 没有任何计算"));
    } else if (!inStage.contains(rank) && !hasPace(rank, paces)) {
      add(rank, Subject::Compute, noPeer);
    } else {
      ++coverage.judgedRanks;
      if (!inStage.contains(rank) && job.hostOf(rank) == nullptr &&
          job.meanOf(rank, &RankMeasure::idle) >
              job.rules["reading"]["idle_share"].number() * job.meanPeriod)
        add(rank, Subject::Host, noHostPeer);
      if (job.undecidedHosts.contains(rank)) add(rank, Subject::Host, noHostCalls);
      if (!linked.contains(rank)) add(rank, Subject::Links, noLinks);
      if (job.undecidedLinks.contains(rank)) add(rank, Subject::Links, job.undecidedLinks.at(rank));
    }
  }
  return coverage;
}

Coverage coverageOfNone(const Cluster& cluster) {
  Unjudged all{.reason = noDeviceData()};
  for (const RankInfo& info : cluster.ranks()) all.ranks.push_back(info.rank);
  return {all.ranks.empty() ? 0 : all.ranks.back() + 1, 0, {all}};
}

std::vector<Text> limitsOf(const Job& job, const DevicePaces& paces) {
  std::vector<Text> notes;
  if (job.peers.roles.size() < 2) return notes;
  if (job.steps.size() == 1) {
    notes.push_back(
        tr("One step cannot tell a lasting fault from a passing one; profile three or more.",
           "仅一个迭代无法区分持续故障与偶发问题；建议采集三个以上迭代。"));
  }
  if (job.size > std::ssize(job.peers.roles)) {
    notes.push_back(
        tr("Delays that pass through the ranks without a dump cannot be followed, so costs may be "
           "too low or too high.",
           "无法追踪经过缺少数据的 rank 的延迟，损失可能偏低或偏高。"));
  }
  const bool hasLoneStage =
      job.topology.hosts.size() > 1 &&
      std::ranges::any_of(job.peers.cohorts, [&](const std::vector<int>& cohort) {
        return cohort.size() > 1 && job.liesOnOneHost(cohort) && !hasPace(cohort.front(), paces);
      });
  if (hasLoneStage) {
    notes.push_back(
        tr("A stage lies on one host, and without kernels a slow host looks like a heavy stage; "
           "keep kernel_details.csv or the profiler database.",
           "有阶段位于同一台主机上，没有算子信息时无法区分慢主机与负载重的阶段；请保留 "
           "kernel_details.csv 或数据库。"));
  }
  StepReport all;
  double hiddenWait = 0;
  for (const auto& [id, step] : job.steps) {
    all.ops += step.ops;
    all.unmatchedOps += step.unmatchedOps;
    all.droppedOps += step.droppedOps;
    for (const RankMeasure& measure : step.ranks)
      hiddenWait = std::max(hiddenWait, measure.hiddenWait);
  }
  if (all.ops == 0) {
    notes.push_back(
        tr("The dumps have no communication ops, so waiting was not followed and costs are rough; "
           "profile at Level1.",
           "数据中没有通信算子，无法追踪等待，代价仅为粗略估计；请使用 Level1 采集。"));
  }
  if (hiddenWait > job.rules["reading"]["barrier_share"].number() * job.meanPeriod) {
    notes.push_back(
        tr("Devices sit idle for up to {:.1f} ms until another rank arrives, as at a barrier on "
           "the hosts; they are not blamed for it.",
           "多个设备空闲最长 {:.1f} ms，直到另一 rank 到达（如主机侧 barrier）；不归咎于这些设备。",
           msFromNs(hiddenWait)));
  }
  if (job.hasManyUnmatchedOps()) {
    notes.push_back(
        tr("{} of {} communication ops have no counterpart on the other ranks, so costs may be too "
           "low; start profiling in the same step on all ranks.",
           "{1} 个通信算子中有 {0} 个在其他 rank 上找不到对应项，代价可能偏低；请在所有 rank "
           "的同一迭代开始采集。",
           all.unmatchedOps, all.ops));
  }
  if (all.droppedOps > 0)
    notes.push_back(tr("{} communication ops have no start time, and are left out.",
                       "{} 个通信算子没有开始时间，未计入。", all.droppedOps));
  return notes;
}

}  // namespace rankscope::diagnosis
