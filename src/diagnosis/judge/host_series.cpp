#include "diagnosis/judge/host_series.hpp"

#include <algorithm>
#include <cmath>

#include "model/order_statistics.hpp"

namespace rankscope::diagnosis {

std::vector<double> ofHost(int rank, const Job& job,
                           const std::function<double(const HostStep&)>& valueOf) {
  std::vector<double> values(job.steps.size(), NAN);
  const HostFeatures* host = job.hostOf(rank);
  for (std::size_t step = 0; host != nullptr && step < values.size(); ++step) {
    if (const auto own = host->steps.find(job.stepIds[step]); own != host->steps.end())
      values[step] = valueOf(own->second);
  }
  return values;
}

bool mayTakeTurns(const std::set<int>& ranks, const Job& job) {
  return job.steps.size() == 1 && ranks.size() > 2 &&
         !job.liesOnOneHost(std::vector(ranks.begin(), ranks.end()));
}

Suspects withHostMates(Job& job, const std::function<Suspects()>& find) {
  while (true) {
    Suspects suspects = find();
    std::vector<int> unread;
    for (const Suspect& suspect : suspects) {
      for (const int mate : job.hostMates(suspect.verdict.ranks.front())) {
        if (!job.hasRead(mate, kHostParts)) unread.push_back(mate);
      }
    }
    if (unread.empty()) return suspects;
    job.read(unread, kHostParts);
  }
}

double idleBeyondPeer(const Suspect& suspect, const Job& job) {
  const Verdict& verdict = suspect.verdict;
  if (verdict.confidence != Confidence::High || !verdict.peer) return 0;
  const auto idleOf = [&](int rank) { return job.meanOf(rank, &RankMeasure::idle); };
  return std::min(suspect.delay, idleOf(verdict.ranks.front()) - idleOf(*verdict.peer));
}

IdleBursts::IdleBursts(const Job& job) : job_(job), byStep_(job.steps.size()) {
  for (const std::vector<int>& cohort : job.peers.cohorts) {
    for (const int rank : cohort) byRank_[rank] = job.byStep(rank, &RankMeasure::idle);
    for (std::size_t step = 0; step < byStep_.size(); ++step) {
      std::vector<double> idle;
      for (const int rank : cohort) {
        if (!std::isnan(byRank_[rank][step])) idle.push_back(byRank_[rank][step]);
      }
      const double usual = lowerMedian(idle);
      for (const int rank : cohort) byRank_[rank][step] -= usual;
      for (const double own : idle) byStep_[step].push_back(own - usual);
    }
  }
  for (std::vector<double>& bursts : byStep_) std::ranges::sort(bursts);
}

bool IdleBursts::comeInTurn(const Outlier& outlier) const {
  const double own = whenStruck(outlier, byRank_.at(outlier.id));
  const double comparable = job_.rules["host_pause"]["comparable"].number() * own;
  double alike = 0;
  double spared = 0;
  double struck = 0;
  double choices = 1;
  for (std::size_t step = 0; step < byStep_.size(); ++step) {
    const std::vector<double>& bursts = byStep_[step];
    if (outlier.excess[step] > 0) {
      choices *= (static_cast<double>(byStep_.size()) - struck) / (struck + 1);
      ++struck;
      continue;
    }
    alike += static_cast<double>(bursts.end() - std::ranges::upper_bound(bursts, comparable));
    alike -= byRank_.at(outlier.id)[step] > comparable ? 1 : 0;
    spared += static_cast<double>(bursts.size());
  }
  return own > 0 && alike > 0 &&
         static_cast<double>(byRank_.size()) * choices * std::pow(alike / spared, struck) >
             job_.rules["outliers"]["chance"].number();
}

Text describeIdle(const Outlier& outlier, std::optional<int> peer, const Job& job) {
  const auto idleOf = [&](int rank) {
    return msFromNs(whenStruck(outlier, job.byStep(rank, &RankMeasure::idle)));
  };
  const Text own = tr("The device of rank {} sits idle for {:.1f} ms a step",
                      "rank {} 的设备每迭代空闲 {:.1f} ms", outlier.id, idleOf(outlier.id));
  return own + (peer ? tr("; on rank {} it is {:.1f} ms.", "，rank {} 为 {:.1f} ms。", *peer,
                          idleOf(*peer))
                     : tr(".", "。"));
}

}  // namespace rankscope::diagnosis
