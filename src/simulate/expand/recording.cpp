#include "simulate/expand/expand.hpp"

namespace rankscope::simulation {

Recording recordingOf(const Job& job, const Faults& faults, const Timeline& timeline) {
  const Scenario& scenario = job.scenario();
  const int rank = timeline.rank;
  Recording recording;
  RankProfile& profile = recording.profile;
  profile.info = {
      .rank = rank,
      .producer = scenario.producer,
      .format = scenario.format,
      .level = scenario.level,
      .hostUid = std::to_string(job.noise(Source::Process, hostOf(rank)).bits()),
      .hostName = scenario.naming == Naming::Containers ? "worker" : hostName(hostOf(rank)),
      .devices = {deviceOf(rank)}};
  if (scenario.producer != Producer::MsMonitor) addSummaries(job, timeline, recording);
  if (scenario.summariesOnly) return recording;
  addEvents(job, timeline, profile);
  addCounters(job, profile);
  if (scenario.systemCounters) recording.samples = systemSamplesOf(job, faults, timeline);
  if (scenario.producer == Producer::MindSpore) restateForMindSpore(job, timeline, profile);
  return recording;
}

}  // namespace rankscope::simulation
