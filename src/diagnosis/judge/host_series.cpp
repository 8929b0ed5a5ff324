#include "diagnosis/judge/host_series.hpp"

#include <algorithm>
#include <cmath>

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
