#include "diagnosis/changes/snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "diagnosis/changes/deviation.hpp"
#include "diagnosis/judge/host_series.hpp"
#include "diagnosis/reading.hpp"
#include "model/order_statistics.hpp"
#include "model/shapes.hpp"
#include "rankscope/matching.hpp"
#include "rankscope/ranking.hpp"

namespace rankscope::diagnosis {
namespace {

/// Where shapes follow the data, a rank has thousands of kinds that no other run has.
constexpr std::size_t kMostKinds = 512;

/// Teams' first ranks, which may read the data, and as many others.
void readSample(Job& job, const Diagnosis& diagnosis) {
  const auto limit = static_cast<std::size_t>(job.rules["reading"]["sample"].whole(1));
  std::vector<int> sample = job.ranks();
  if (sample.size() > limit) {
    const auto others = std::stable_partition(sample.begin(), sample.end(),
                                              [&](int r) { return job.peers.of(r).lane == 0; });
    std::vector<int> chosen = evenSample({sample.begin(), others}, limit / 2);
    std::ranges::copy(evenSample({others, sample.end()}, limit / 2), std::back_inserter(chosen));
    sample = std::move(chosen);
  }
  for (const Verdict& verdict : diagnosis.verdicts) {
    if (verdict.shownRank && job.peers.roles.contains(*verdict.shownRank))
      sample.push_back(*verdict.shownRank);
  }
  job.read(sample, kHostParts);
  readForPrices(job, {}, 0);
}

/// Start-up is as long as it happens to be, and would pass for a change. The host calls that were
/// read since the steps were chosen show it where the devices' idle time did not.
bool skipStartUp(Job& job) {
  if (job.steps.size() < 2) return false;
  const double least = job.rules["changes"]["least_cost"].number() * job.meanPeriod;
  std::ptrdiff_t votes = 0;
  for (const auto& entry : job.hosts) {
    if (job.hostOf(entry.first) == nullptr) continue;
    const std::vector<double> paused = ofHost(entry.first, job, [](const HostStep& step) {
      return step.paused(IdleCause::Allocator) + step.paused(IdleCause::Compile);
    });
    votes += paused[0] > least + 10 * meanOfKnown(std::span(paused).subspan(1)) ? 1 : -1;
  }
  if (votes <= 0) return false;
  job.steps.erase(job.steps.begin());
  job.stepIds.erase(job.stepIds.begin());
  return true;
}

double clockOf(const KernelFeatures& kernels, const Job& job) {
  std::vector<double> clocks;
  for (const auto& [step, clock] : kernels.clocks) {
    const double megahertz = clock.working > 0 ? clock.working : clock.recorded;
    if (megahertz > 0 && job.steps.contains(step)) clocks.push_back(megahertz);
  }
  return meanOfKnown(clocks);
}

DeviceSnapshot deviceSnapshotOf(const KernelFeatures& kernels, const Job& job) {
  DeviceSnapshot device{.megahertz = clockOf(kernels, job)};
  const std::vector<Amount> amounts = amountsOf(kernels, job);
  std::vector<std::size_t> order;
  for (std::size_t kind = 0; kind < amounts.size(); ++kind) {
    if (amounts[kind].count == 0) continue;
    order.push_back(kind);
    Amount& named = device.byName[kernels.kinds[kind].name];
    named = {named.count + amounts[kind].count, named.time + amounts[kind].time};
  }
  std::ranges::stable_sort(order, std::greater(), [&](auto kind) { return amounts[kind].time; });
  for (const std::size_t kind : leading(order, kMostKinds))
    device.byKind[kindKey(kernels.kinds[kind])] = amounts[kind].mean();
  return device;
}

HostSnapshot hostSnapshotOf(const HostFeatures& features, const Job& job) {
  HostSnapshot host;
  const auto steps = static_cast<double>(std::ranges::count_if(
      features.steps, [&](const auto& entry) { return job.steps.contains(entry.first); }));
  const auto add = [&](Amount& to, double count, double time) {
    to = {to.count + count / steps, to.time + time / steps};
  };
  Amount launches;
  for (const auto& [id, step] : features.steps) {
    if (!job.steps.contains(id)) continue;
    for (const CallTiming& call : step.calls)
      add(host.calls[nameKey(features.names[call.name])], call.count, call.logTotal);
    for (const PauseTiming& pause : step.pauses)
      add(host.pauses[static_cast<std::size_t>(pause.cause)], pause.count, pause.total);
    launches = {launches.count + step.launches, launches.time + step.dispatchTime};
    host.starved += step.idleFor(IdleCause::Dispatch) / steps;
  }
  if (launches.count > 0)
    std::tie(host.launches, host.perLaunch) = std::pair(launches.count / steps, launches.mean());
  return host;
}

RankSnapshot rankSnapshotOf(int rank, const Job& job) {
  RankSnapshot own{.role = job.peers.of(rank),
                   .computing = job.meanOf(rank, &RankMeasure::computing),
                   .idle = job.meanOf(rank, &RankMeasure::idle),
                   .megabytes = job.meanOf(rank, &RankMeasure::megabytes)};
  std::vector<double> ops;
  for (const auto& entry : job.steps) {
    if (const RankMeasure* measure = entry.second.of(rank)) ops.push_back(measure->opCount);
  }
  own.ops = meanOfKnown(ops);
  if (job.lookalikes.contains(rank)) own.lookalike = job.lookalikes.at(rank);
  if (const KernelFeatures* kernels = job.kernelsOf(rank))
    own.device = deviceSnapshotOf(*kernels, job);
  if (const HostFeatures* host = job.hostOf(rank)) own.host = hostSnapshotOf(*host, job);
  return own;
}

std::map<std::uint64_t, double> ratesOf(const Job& job) {
  std::map<std::uint64_t, std::vector<std::pair<double, double>>> samples;
  for (const auto& [rank, kernels] : job.kernels) {
    const std::vector<Amount> amounts = amountsOf(kernels, job);
    for (std::size_t i = 0; i < amounts.size(); ++i) {
      const KernelKind& kind = kernels.kinds[i];
      if (amounts[i].count > 0 && workOf(kind) > 0)
        samples[sizeKey(kind)].emplace_back(amounts[i].mean() / workOf(kind), amounts[i].count);
    }
  }
  std::map<std::uint64_t, double> rates;
  for (auto& [key, values] : samples) rates[key] = weightedMedian(std::move(values));
  return rates;
}

std::map<std::string, double> spreadsOf(const Job& job) {
  std::map<std::string, std::map<int, std::vector<double>>> means;
  for (const auto& [rank, kernels] : job.kernels) {
    for (const auto& [id, step] : kernels.steps) {
      if (!job.steps.contains(id)) continue;
      std::map<std::string_view, Timing> byName;
      for (const KindTiming& row : step.timings) byName[kernels.kinds[row.kind].name] += row.timing;
      for (const auto& [name, timing] : byName)
        means[std::string(name)][job.peers.of(rank).cohort].push_back(timing.mean());
    }
  }
  std::map<std::string, double> spreads;
  for (const auto& [name, cohorts] : means) {
    for (const auto& entry : cohorts)
      spreads[name] = std::max(spreads[name], relativeDeviation(entry.second));
  }
  return spreads;
}

double unevennessOf(const Job& job) {
  double most = 0;
  for (const std::vector<int>& cohort : job.peers.cohorts) {
    // A rank's own level is its pace, unless there is no other step to tell.
    std::vector<double> times;
    for (const int rank : cohort) {
      const double level = job.steps.size() > 1 ? job.meanOf(rank, &RankMeasure::computing) : 1;
      for (const double time : job.byStep(rank, &RankMeasure::computing)) {
        if (time > 0) times.push_back(time / level);
      }
    }
    most = std::max(most, relativeDeviation(times));
  }
  // A level that is taken from the same few steps hides some of their deviation.
  const auto steps = static_cast<double>(job.steps.size());
  return steps > 1 ? most * std::sqrt(steps / (steps - 1)) : most;
}

double trafficErrorOf(const Job& job) {
  std::vector<double> totals;
  for (const auto& entry : job.steps) {
    double& total = totals.emplace_back();
    for (const RankMeasure& measure : entry.second.ranks) total += measure.megabytes;
  }
  return relativeDeviation(totals) / std::sqrt(totals.size());
}

int batchesOf(const Job& job) {
  std::set<int> teams;
  for (const int rank : job.peers.cohorts.front()) teams.insert(job.peers.of(rank).team);
  return static_cast<int>(teams.size() * job.steps.size());
}

void addTraffic(const Job& job, std::vector<GroupSnapshot>& groups) {
  const auto steps = static_cast<double>(job.steps.size());
  for (const auto& [id, report] : job.steps) {
    for (const GroupStep& traffic : report.traffic) {
      for (const MemberStep& member : traffic.members)
        groups[traffic.group].ops += member.ops / steps / std::ssize(traffic.members);
    }
    for (const LinkMeasure& link : report.links) {
      LinkTotal& total = groups[link.group].links[link.transport];
      total.megabytes += link.megabytes / steps;
      total.milliseconds += link.milliseconds / steps;
    }
  }
}

std::vector<GroupSnapshot> groupsOf(const Job& job, bool hasAllRanks) {
  std::vector<GroupSnapshot> groups;
  for (const Group& group : job.peers.groups) {
    std::set<int> hosts;
    double present = 0;
    for (const int rank : group.members) {
      if (!job.peers.roles.contains(rank)) continue;
      hosts.insert(job.peers.of(rank).host);
      ++present;
    }
    const auto index = static_cast<Index>(groups.size());
    std::vector<double> transfers;
    std::vector<double> megabytes;
    for (const auto& entry : job.steps) {
      const GroupTransfer& sums = entry.second.transfers[index];
      transfers.push_back(sums.total / std::max(present, 1.0));
      megabytes.push_back(sums.megabytes / std::max(present, 1.0));
    }
    const bool knowsMembers = hasAllRanks || !group.id.empty();
    groups.push_back(
        {.index = index,
         .members = group.members,
         .role = group.role,
         .hosts = static_cast<int>(hosts.size()),
         .isPointToPoint = group.isPointToPoint,
         .isFused = std::cmp_greater_equal(index, job.peers.recordedGroups),
         .isComplete = knowsMembers && present > 1 && present == std::ssize(group.members),
         .transfer = meanOfKnown(transfers),
         .megabytes = meanOfKnown(megabytes),
         .deviation = relativeDeviation(transfers)});
  }
  addTraffic(job, groups);
  std::erase_if(groups, [](const GroupSnapshot& group) { return group.transfer <= 0; });
  return groups;
}

/// As recorded; else, of a whole job, as its ops show them.
std::map<std::string, int> sizesOf(const Job& job, bool hasAllRanks) {
  std::map<std::string, int> sizes;
  if (const std::optional<ParallelSizes>& known = job.topology.sizes) {
    sizes = {{"tp", known->tensor},  {"pp", known->pipeline}, {"dp", known->data},
             {"cp", known->context}, {"ep", known->expert},   {"ranks", known->world}};
  } else if (hasAllRanks && job.peers.roles.size() > 1) {
    sizes = {{"pp", static_cast<int>(job.peers.cohorts.size())}};
  }
  std::erase_if(sizes, [](const auto& entry) { return entry.second <= 0; });
  return sizes;
}

}  // namespace

const DeviceSnapshot* Snapshot::deviceOf(int rank) const {
  const std::optional<DeviceSnapshot>& device =
      ranks.at(ranks.at(rank).lookalike.value_or(rank)).device;
  return device ? &*device : nullptr;
}

bool Snapshot::hasHosts() const {
  return std::ranges::any_of(ranks,
                             [](const auto& entry) { return entry.second.host.has_value(); });
}

std::set<std::size_t> Snapshot::groupSizes() const {
  std::set<std::size_t> all;
  for (const GroupSnapshot& group : groups) {
    if (!group.isComplete) return {};
    all.insert(group.members.size());
  }
  return all;
}

bool Snapshot::hasFault(Cause cause) const {
  return std::ranges::any_of(faults, [&](const auto& fault) { return fault.first == cause; });
}

bool Snapshot::accuses(int rank, std::initializer_list<Cause> causes) const {
  return std::ranges::any_of(faults, [&](const auto& fault) {
    return std::ranges::count(causes, fault.first) > 0 &&
           std::ranges::count(fault.second, rank) > 0;
  });
}

double workOf(const KernelKind& kind) {
  return kind.operations > 0 ? kind.operations : kind.bytes;
}

std::uint64_t kindKey(const KernelKind& kind) {
  return nameKey(kind.name + ' ' + kind.shapes);
}

std::uint64_t sizeKey(const KernelKind& kind) {
  const auto quarterOctaves = [](double size) {
    return std::lround(4 * std::log2(std::max(size, 1.0)));
  };
  // The bytes of attention over a cache are mostly the cache's, however little of it is read.
  const std::vector<Shape> inputs = parseShapes(kind.shapes);
  const double first =
      inputs.empty() ? 1 : std::reduce(inputs[0].begin(), inputs[0].end(), 1.0, std::multiplies());
  return nameKey(
      fmt::format("{} {} {}", kind.name, quarterOctaves(workOf(kind)), quarterOctaves(first)));
}

std::vector<Amount> amountsOf(const KernelFeatures& kernels, const Job& job) {
  const auto steps = static_cast<double>(std::ranges::count_if(
      kernels.steps, [&](const auto& entry) { return job.steps.contains(entry.first); }));
  std::vector<Amount> amounts(kernels.kinds.size());
  for (const auto& [id, step] : kernels.steps) {
    if (!job.steps.contains(id)) continue;
    for (const KindTiming& row : step.timings) {
      amounts[row.kind].count += static_cast<double>(row.timing.count) / steps;
      amounts[row.kind].time += static_cast<double>(row.timing.total) / steps;
    }
  }
  return amounts;
}

Snapshot snapshotOf(Job& job, const Diagnosis& diagnosis) {
  readSample(job, diagnosis);
  const bool skipsStartUp = skipStartUp(job);
  const bool hasAllRanks = diagnosis.coverage.jobRanks <= std::ssize(job.peers.roles);
  Snapshot snapshot{
      .step = diagnosis.stepUs * 1e3,
      .unevenness = unevennessOf(job),
      .trafficError = trafficErrorOf(job),
      .batches = batchesOf(job),
      .skipsStartUp = skipsStartUp,
      .isGpu = job.cluster.ranks().front().producer == Producer::Gpu,
      .hasShapes = std::ranges::any_of(job.kernels, [](auto& k) { return k.second.hasShapes(); }),

      .sizes = sizesOf(job, hasAllRanks),
      .stages = static_cast<int>(job.peers.cohorts.size()),
      .groups = groupsOf(job, hasAllRanks),
      .rates = ratesOf(job),
      .spreads = spreadsOf(job)};
  for (const auto& entry : job.steps) snapshot.periods.push_back(entry.second.period);
  if (skipsStartUp) snapshot.step = meanOfKnown(snapshot.periods);
  for (const int rank : job.ranks()) snapshot.ranks[rank] = rankSnapshotOf(rank, job);
  for (const Verdict& fault : diagnosis.verdicts)
    snapshot.faults.emplace_back(fault.cause, fault.ranks);
  return snapshot;
}

}  // namespace rankscope::diagnosis
