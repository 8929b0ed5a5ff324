#include "diagnosis/changes/remainder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "rankscope/ranking.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr std::size_t kNamesListed = 3;

/// By role: the most hosts that a group lies on, where all its ranks have dumps.
std::map<std::string, int> spansOf(const Snapshot& run) {
  std::map<std::string, int> spans;
  for (const GroupSnapshot& group : run.groups) {
    if (group.isComplete && !group.role.empty())
      spans[group.role] = std::max(spans[group.role], group.hosts);
  }
  return spans;
}

bool hasSameGroups(const Snapshot& own, const Snapshot& other) {
  std::set<std::vector<int>> members;
  for (const GroupSnapshot& group : other.groups) members.insert(group.members);
  return std::ranges::all_of(own.groups, [&](auto& g) { return members.contains(g.members); });
}

/// Of the mean rank, and of its mean twin.
struct Load {
  double computing = 0;
  double ops = 0;
  double megabytes = 0;
  double kernels = 0;  ///< of those that were read in both, as is the next
  std::map<std::string, Amount> byName{};

  void add(const RankSnapshot& rank, double weight) {
    computing += weight * rank.computing;
    ops += weight * rank.ops;
    megabytes += weight * rank.megabytes;
  }
  void add(const DeviceSnapshot& device, double weight) {
    for (const auto& [name, amount] : device.byName) {
      kernels += weight * amount.count;
      byName[name].count += weight * amount.count;
      byName[name].time += weight * amount.time;
    }
  }
};

struct Loads {
  explicit Loads(const Contrast& contrast) {
    const double weight = 1.0 / std::ssize(contrast.own.ranks);
    std::map<std::pair<const DeviceSnapshot*, const DeviceSnapshot*>, double> devices;
    for (const auto& [rank, own] : contrast.own.ranks) {
      const int twin = contrast.twinOf(rank, [](int) { return true; }).value_or(rank);
      now.add(own, weight);
      before.add(contrast.other.ranks.at(twin), weight);
      devices[{contrast.own.deviceOf(rank), contrast.other.deviceOf(twin)}] += weight;
    }
    for (const auto& [pair, share] : devices) {
      if (pair.first == nullptr || pair.second == nullptr) continue;
      now.add(*pair.first, share);
      before.add(*pair.second, share);
    }
  }

  Load now;
  Load before;
};

void describeKernels(const Loads& loads, std::vector<Text>& evidence) {
  std::map<std::string, std::pair<Amount, Amount>> byName;
  for (const auto& [name, amount] : loads.now.byName) byName[name].first = amount;
  for (const auto& [name, amount] : loads.before.byName) byName[name].second = amount;
  std::vector<std::pair<std::string, std::pair<Amount, Amount>>> rows(byName.begin(), byName.end());
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) {
    return std::abs(row.second.first.time - row.second.second.time);
  });
  for (const auto& [name, amounts] : leading(rows, kNamesListed)) {
    const auto& [now, before] = amounts;
    evidence.push_back(tr("{}: {:.0f} calls and {:.1f} ms a step, against {:.0f} and {:.1f} ms.",
                          "{}：每迭代 {:.0f} 次、{:.1f} ms，基线为 {:.0f} 次、{:.1f} ms。", name,
                          now.count, msFromNs(now.time), before.count, msFromNs(before.time)));
  }
}

Text describeCompute(const Loads& loads) {
  return tr("The mean rank computes for {:.1f} ms a step, against {:.1f} ms.",
            "平均每个 rank 每迭代计算 {:.1f} ms，基线为 {:.1f} ms。", msFromNs(loads.now.computing),
            msFromNs(loads.before.computing));
}

}  // namespace

std::optional<Change> layoutChange(const Contrast& contrast) {
  const Snapshot& now = contrast.own;
  const Snapshot& before = contrast.other;
  std::vector<Text> parts;
  for (const auto& [name, size] : now.sizes) {
    if (before.sizes.contains(name) && before.sizes.at(name) != size)
      parts.push_back(
          tr("{} from {} to {}", "{} 从 {} 变为 {}", name, before.sizes.at(name), size));
  }
  const std::set<std::size_t> sizes = now.groupSizes();
  const std::set<std::size_t> sizesBefore = before.groupSizes();
  if (parts.empty() && !contrast.hasSameSizes) {
    parts.push_back(tr("the groups' sizes from {} to {}", "通信域大小从 {} 变为 {}",
                       fmt::to_string(fmt::join(sizesBefore, "/")),
                       fmt::to_string(fmt::join(sizes, "/"))));
  }
  if (parts.empty() && !hasSameGroups(now, before)) {
    const std::map<std::string, int> spansBefore = spansOf(before);
    for (const auto& [role, hosts] : spansOf(now)) {
      if (spansBefore.contains(role) && spansBefore.at(role) != hosts) {
        parts.push_back(tr("the hosts of a {} group from {} to {}",
                           "{} 通信域跨越的主机数从 {} 变为 {}", role, spansBefore.at(role),
                           hosts));
      }
    }
  }
  if (parts.empty()) return std::nullopt;
  Text summary = tr("The parallel layout has changed: ", "并行布局发生变化：");
  for (const Text& part : parts)
    summary += part + (&part == &parts.back() ? tr(".", "。") : tr(", ", "，"));
  return Change{
      .cause = "layout", .summary = summary, .evidence = {describeCompute(Loads(contrast))}};
}

std::optional<Change> workChange(const Contrast& contrast, double paceLost) {
  const Loads loads(contrast);
  const double least = contrast.rules["work"].number();
  const double noise = 2 * std::max(contrast.own.unevenness, contrast.other.unevenness);
  const auto differs = [](double now, double before, double limit) {
    return now > 0 && before > 0 && std::abs(std::log(now / before)) > limit;
  };
  Change change{.cause = "work"};
  const bool hasOtherKernels =
      differs(loads.now.kernels, loads.before.kernels, least) ||
      differs(loads.now.computing - paceLost, loads.before.computing, least + noise);
  if (hasOtherKernels) {
    change.summary = tr("The job runs other kernels, shapes or numbers of them.",
                        "任务运行的算子、shape 或其数量发生变化。");
    change.evidence.push_back(describeCompute(loads));
    describeKernels(loads, change.evidence);
  }
  if (differs(loads.now.ops, loads.before.ops, least) ||
      differs(loads.now.megabytes, loads.before.megabytes,
              least + std::max(noise, 3 * std::hypot(contrast.own.trafficError,
                                                     contrast.other.trafficError)))) {
    if (!hasOtherKernels)
      change.summary = tr("The job communicates another amount.", "任务的通信量发生变化。");
    Text line = tr("The mean rank has {:.0f} communication ops a step, against {:.0f}",
                   "平均每个 rank 每迭代有 {:.0f} 个通信算子，基线为 {:.0f} 个", loads.now.ops,
                   loads.before.ops);
    if (loads.now.megabytes > 0 && loads.before.megabytes > 0) {
      line += tr(", and moves {:.0f} MB, against {:.0f} MB", "；传输 {:.0f} MB，基线为 {:.0f} MB",
                 loads.now.megabytes, loads.before.megabytes);
    }
    change.evidence.push_back(line + tr(".", "。"));
  }
  return change.summary.empty() ? std::nullopt : std::optional(change);
}

}  // namespace rankscope::diagnosis
