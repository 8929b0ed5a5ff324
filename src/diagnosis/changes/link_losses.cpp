// Groups whose transfers take longer once all their ranks have arrived.
#include <algorithm>
#include <cmath>

#include "diagnosis/changes/deviation.hpp"
#include "diagnosis/changes/losses.hpp"
#include "model/rank_list.hpp"
#include "rankscope/ranking.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr std::size_t kFamiliesListed = 3;

using Links = std::map<Transport, LinkTotal>;

/// Groups that do the same job in either run.
struct Family {
  explicit Family(const GroupSnapshot& group)
      : size(group.members.size()), isPointToPoint(group.isPointToPoint), isFused(group.isFused) {}

  std::size_t size;
  bool isPointToPoint;
  bool isFused;

  // NOLINTNEXTLINE(modernize-use-nullptr): misfires on the generated comparison
  auto operator<=>(const Family&) const = default;
};

void add(Links& to, const Links& more) {
  for (const auto& [transport, total] : more) {
    to[transport].megabytes += total.megabytes;
    to[transport].milliseconds += total.milliseconds;
  }
}

double gigabytesPerSecond(const LinkTotal& total) {
  return total.megabytes / total.milliseconds;
}

/// Of the time that the same bytes take on each transport. NaN if they have none in common.
double linkExcess(const Links& own, const Links& other) {
  double time = 0;
  double expected = 0;
  for (const auto& [transport, total] : own) {
    if (!other.contains(transport)) continue;
    time += total.milliseconds;
    expected += total.megabytes / gigabytesPerSecond(other.at(transport));
  }
  return expected > 0 ? std::log(time / expected) : NAN;
}

struct GroupPair {
  const GroupSnapshot* own;
  const GroupSnapshot* twin;  ///< null if the other run has no such group
  double excess;
};

class LinkComparison {
 public:
  explicit LinkComparison(const Contrast& contrast)
      : contrast_(contrast), least_(Thresholds::of(contrast.rules["transfer"])) {
    for (const GroupSnapshot& group : contrast.other.groups) {
      others_[Family(group)].push_back(&group);
      add(otherLinks_, group.links);
    }
  }

  Losses find() const {
    std::map<std::tuple<Family, std::string, bool>, std::vector<GroupPair>> families;
    for (const GroupSnapshot& group : contrast_.own.groups) {
      const GroupSnapshot* twin = twinOf(group);
      if (const double excess = excessOf(group, twin); !std::isnan(excess))
        families[{Family(group), group.role, group.hosts > 1}].push_back({&group, twin, excess});
    }
    std::vector<std::vector<GroupPair>> slower;
    for (const auto& entry : families) {
      if (std::vector<GroupPair> pairs = slowerAmong(entry.second); !pairs.empty())
        slower.push_back(std::move(pairs));
    }
    if (slower.empty()) return {};
    std::ranges::stable_sort(slower, std::greater(), lostIn);
    return {lossOf(slower)};
  }

 private:
  const GroupSnapshot* twinOf(const GroupSnapshot& group) const {
    const auto family = others_.find(Family(group));
    if (family == others_.end()) return nullptr;
    const auto distance = [&](const GroupSnapshot* other) {
      const bool hasOtherRole =
          !group.role.empty() && !other->role.empty() && other->role != group.role;
      // Of several groups over the same ranks, only their times tell gradients from scalars.
      const bool hasSizes = group.megabytes > 0 && other->megabytes > 0;
      const double unlike = std::abs(std::log((1 + other->ops) / (1 + group.ops))) +
                            (hasSizes ? 0 : std::abs(std::log(other->transfer / group.transfer)));
      return std::tuple(hasOtherRole, other->members != group.members, unlike,
                        std::abs(other->megabytes - group.megabytes));
    };
    const GroupSnapshot* twin = std::ranges::min(family->second, {}, distance);
    // A group that was moved across hosts has other links, which are not to blame.
    const bool isMoved = twin->hosts != group.hosts && twin->isComplete && group.isComplete &&
                         twin->members != group.members;
    const bool isOfSameLayout =
        contrast_.hasSameSizes || (!group.role.empty() && !twin->role.empty());
    return std::get<0>(distance(twin)) || isMoved || !isOfSameLayout ? nullptr : twin;
  }

  /// NaN if nothing tells.
  double excessOf(const GroupSnapshot& group, const GroupSnapshot* twin) const {
    if (twin == nullptr) {
      // Smaller messages are bound by latency, whatever the link.
      const bool isLarge =
          group.ops > 0 && group.megabytes / group.ops >= contrast_.rules["large_mb"].number();
      const double excess = isLarge ? linkExcess(group.links, otherLinks_) : NAN;
      return excess > least_.alone ? excess : NAN;
    }
    const bool knowsSizes = group.megabytes > 0 && twin->megabytes > 0;
    const double byOps = group.ops > 0 && twin->ops > 0 ? group.ops / twin->ops : 1;
    const double bySize = knowsSizes ? group.megabytes / twin->megabytes : byOps;
    // Time grows with the size of large messages, and with the number of small ones.
    const double excess = std::log(group.transfer / twin->transfer / std::max(byOps, bySize));
    const double ofLinks =
        linkExcess(group.links, twin->links) - std::max(0.0, std::log(byOps / bySize));
    if (!group.isComplete || !twin->isComplete) return ofLinks;
    if (!knowsSizes && !(contrast_.hasSameSizes && contrast_.hasSameTraffic)) return NAN;
    // The wait for a partner that was not matched looks like a transfer, and an op is as slow as
    // the unluckiest of its links.
    return (group.isPointToPoint || excess < least_.alone) && ofLinks < least_.shared ? ofLinks
                                                                                      : excess;
  }

  std::vector<GroupPair> slowerAmong(const std::vector<GroupPair>& pairs) const {
    std::map<int, double> excess;
    double deviation = 0;
    for (const GroupPair& pair : pairs) {
      excess.emplace(excess.size(), pair.excess);
      if (pair.twin != nullptr)
        deviation += std::min(pair.own->deviation, pair.twin->deviation) / std::ssize(pairs);
    }
    std::vector<GroupPair> slower;
    for (const int i : changedAmong(excess, least_.above(deviation))) slower.push_back(pairs[i]);
    return slower;
  }

  /// On the mean group: as recorded, and at the other run's pace.
  static std::pair<double, double> transfersOf(const std::vector<GroupPair>& pairs) {
    std::pair<double, double> means;
    for (const GroupPair& pair : pairs) {
      means.first += pair.own->transfer / std::ssize(pairs);
      means.second += pair.own->transfer * std::exp(-pair.excess) / std::ssize(pairs);
    }
    return means;
  }

  static double lostIn(const std::vector<GroupPair>& pairs) {
    const auto [own, expected] = transfersOf(pairs);
    return own - expected;
  }

  static Text nameOf(const std::vector<GroupPair>& pairs) {
    const GroupSnapshot& first = *pairs.front().own;
    const std::string role = first.role.empty() ? "" : first.role + " ";
    if (pairs.size() == 1)
      return tr("the {}group of {}", "{1} 的 {0}通信域", role, describeRanks(first.members));
    return tr("{} {}groups of {} ranks", "{} 个 {}通信域（各 {} 个 rank）", pairs.size(), role,
              first.members.size());
  }

  void describe(const std::vector<GroupPair>& pairs, std::vector<Text>& evidence) const {
    const auto [own, expected] = transfersOf(pairs);
    const auto [before, now] = contrast_.inOrder(own, expected);
    Text line = tr("In {}, the same transfers take {:.1f} ms a step, against {:.1f} ms",
                   "{}中，相同的传输每迭代耗时 {:.1f} ms，基线为 {:.1f} ms", nameOf(pairs),
                   msFromNs(now), msFromNs(before));
    Links ownLinks;
    Links otherLinks;
    for (const GroupPair& pair : pairs) {
      add(ownLinks, pair.own->links);
      add(otherLinks, pair.twin != nullptr ? pair.twin->links : otherLinks_);
    }
    for (const auto& [transport, total] : ownLinks) {
      if (!otherLinks.contains(transport)) continue;
      const auto [was, is] = contrast_.inOrder(gigabytesPerSecond(total),
                                               gigabytesPerSecond(otherLinks.at(transport)));
      line += tr("; {} links move {:.1f} GB/s, against {:.1f} GB/s",
                 "；{} 链路带宽 {:.1f} GB/s，基线为 {:.1f} GB/s", rankscope::nameOf(transport), is,
                 was);
    }
    evidence.push_back(line + tr(".", "。"));
  }

  Loss lossOf(const std::vector<std::vector<GroupPair>>& slower) const {
    const bool retransmits = contrast_.own.hasFault(Cause::Retransmission) &&
                             !contrast_.other.hasFault(Cause::Retransmission);
    Loss loss{retransmits ? Cause::Retransmission : Cause::Bandwidth};
    std::set<int> ranks;
    for (const std::vector<GroupPair>& pairs : slower) {
      for (const GroupPair& pair : pairs) {
        loss.edit.transferScales[pair.own->index] = std::exp(-pair.excess);
        ranks.insert(pair.own->members.begin(), pair.own->members.end());
      }
    }
    loss.isShared = 2 * ranks.size() > contrast_.own.ranks.size();
    for (const std::vector<GroupPair>& pairs : leading(slower, kFamiliesListed)) {
      if (lostIn(pairs) >= contrast_.rules["least_share"].number() * lostIn(slower.front()))
        describe(pairs, loss.evidence);
    }
    const Text what =
        retransmits ? contrast_.either(tr("RDMA transfers now stall", "RDMA 传输出现停顿"),
                                       tr("RDMA transfers no longer stall", "RDMA 传输不再停顿"))
                    : contrast_.either(tr("Bandwidth has dropped", "带宽下降"),
                                       tr("Bandwidth has risen", "带宽上升"));
    loss.summary = loss.evidence.size() == 1
                       ? tr("{} in {}.", "{1}{0}。", what, nameOf(slower.front()))
                       : tr("{}, most in {}.", "{}，以{}为最。", what, nameOf(slower.front()));
    return loss;
  }

  const Contrast& contrast_;
  Thresholds least_;
  std::map<Family, std::vector<const GroupSnapshot*>> others_;
  Links otherLinks_;
};

}  // namespace

Losses linkLosses(const Contrast& contrast) {
  return LinkComparison(contrast).find();
}

}  // namespace rankscope::diagnosis
