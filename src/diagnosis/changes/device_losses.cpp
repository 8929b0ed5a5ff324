// Kernels that take longer for the same shapes. What all of a device's kernels have in common is
// its clock's or its memory's; what a few have beyond that is their own.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "diagnosis/changes/deviation.hpp"
#include "diagnosis/changes/losses.hpp"
#include "diagnosis/features/paces.hpp"
#include "model/order_statistics.hpp"
#include "rankscope/ranking.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr std::size_t kKindsListed = 3;

/// Some kernels' time, and what they take in the other run.
struct Times {
  double own = 0;
  double other = 0;

  double excess() const { return own > 0 && other > 0 ? std::log(own / other) : 0; }
  Times& operator+=(const Times& more) { return *this = {own + more.own, other + more.other}; }
};

/// A rank's kernels of one name.
struct Named {
  Times all{};
  Times memoryBound{};
  std::map<StepId, Times> steps{};
  WorkKind kind = WorkKind::Vector;
  bool followsData = false;  ///< its shapes, if there are any, do not tell its work
  bool hasChanged = false;
};

struct Device {
  std::map<std::string, Named> names{};
  std::map<StepId, double> totals{};  ///< of all its kernels
  std::vector<double> expected{};     ///< by kind: one kernel's time in the other run; 0 if unknown
  double megahertz = 0;               ///< 0 unless both runs know it, as is the next
  double otherMegahertz = 0;
};

/// Of one cause.
struct Tally {
  std::set<int> ranks{};
  Edit edit{};
  Times kernels{};
  double lostWithData = 0;  ///< in those of them that follow the data
  std::vector<double> clocks{};
  std::vector<double> otherClocks{};
  struct Kind {
    Times times{};
    double count = 0;
  };
  std::map<std::pair<std::string, std::string>, Kind> kinds{};  ///< by type and shapes
};

class DeviceComparison {
 public:
  DeviceComparison(const Contrast& contrast, const Job& job)
      : contrast_(contrast),
        job_(job),
        rules_(contrast.rules["device"]),
        hasShapes_(contrast.own.hasShapes && contrast.other.hasShapes) {}

  Losses find() && {
    const Snapshot& other = contrast_.other;
    for (const auto& [rank, own] : contrast_.own.ranks) {
      if (!own.device) continue;
      const auto twin = contrast_.twinOf(rank, [&](int r) { return other.deviceOf(r) != nullptr; });
      if (twin) devices_[rank] = measure(rank, *other.deviceOf(*twin));
    }
    if (!hasShapes_ && !(contrast_.hasSameSizes && contrast_.hasSameTraffic)) {
      std::erase_if(devices_, [&](const auto& entry) { return !hasLowerClock(entry.second); });
    } else if (devices_.empty()) {
      return byComputeTime();
    }
    markChanged();
    std::map<int, std::vector<int>> represented;
    for (const auto& [rank, read] : job_.lookalikes) represented[read].push_back(rank);
    for (const auto& [rank, device] : devices_) attribute(rank, device, represented[rank]);
    Losses losses;
    for (auto& [cause, tally] : tallies_) losses.push_back(lossOf(cause, std::move(tally)));
    return losses;
  }

 private:
  double expectedOf(const KernelKind& kind, const DeviceSnapshot& twin) const {
    if (!hasShapes_) return twin.byName.contains(kind.name) ? twin.byName.at(kind.name).mean() : 0;
    if (const auto same = twin.byKind.find(kindKey(kind)); same != twin.byKind.end())
      return same->second;
    const auto rate = contrast_.other.rates.find(sizeKey(kind));
    return rate == contrast_.other.rates.end() ? 0 : rate->second * workOf(kind);
  }

  Device measure(int rank, const DeviceSnapshot& twin) const {
    const KernelFeatures& kernels = *job_.kernelsOf(rank);
    Device device;
    const double megahertz = contrast_.own.deviceOf(rank)->megahertz;
    if (megahertz > 0 && twin.megahertz > 0)
      std::tie(device.megahertz, device.otherMegahertz) = std::pair(megahertz, twin.megahertz);
    std::vector<bool> isOfMemory;
    for (const KernelKind& kind : kernels.kinds) {
      device.expected.push_back(expectedOf(kind, twin));
      isOfMemory.push_back(isMemoryBound(kind));
    }
    for (const auto& [id, step] : kernels.steps) {
      if (!job_.steps.contains(id)) continue;
      for (const KindTiming& row : step.timings) {
        const KernelKind& kind = kernels.kinds[row.kind];
        const Times times{static_cast<double>(row.timing.total),
                          device.expected[row.kind] * static_cast<double>(row.timing.count)};
        device.totals[id] += times.own;
        if (times.other <= 0) continue;
        Named& named = device.names[kind.name];
        named.all += times;
        named.kind = workKindOf(kind.kernelClass);
        named.steps[id] += times;
        if (isOfMemory[row.kind]) named.memoryBound += times;
        named.followsData = !hasShapes_ || kind.kernelClass == KernelClass::Attention ||
                            kind.kernelClass == KernelClass::Expert;
      }
    }
    return device;
  }

  /// For kernels whose time follows the data. On a few ranks, by the run in which it varies less:
  /// their fault is no noise. On most, by the standard error of the two runs' means, and by more of
  /// them where few batches tell it.
  Thresholds aboveData(Thresholds least, const std::string& name) const {
    const auto in = [&](const Snapshot& run) {
      return run.spreads.contains(name) ? run.spreads.at(name) : 0;
    };
    const auto [less, more] = std::minmax({in(contrast_.own), in(contrast_.other)});
    const double batches = std::min(contrast_.own.batches, contrast_.other.batches);
    const double error = std::hypot(less, std::min(more, 2 * less)) / std::sqrt(batches);
    const double shared = std::max(least.shared, (3 + 6 / batches) * error);
    return {shared, std::max(shared, least.above(less).alone)};
  }

  /// Among many ranks and kernels, some call always takes far longer than its like.
  bool isBeyondChance(int rank, const Named& named, Thresholds least) const {
    return contrast_.own.accuses(rank, {Cause::Compute, Cause::Memory, Cause::Frequency}) ||
           (named.steps.size() > 1 && std::ranges::all_of(named.steps, [&](const auto& step) {
              return step.second.excess() > std::max(least.alone, named.all.excess() / 2);
            }));
  }

  void markChanged() {
    std::map<std::string, std::map<int, double>> excess;
    for (const auto& [rank, device] : devices_) {
      for (const auto& [name, named] : device.names) excess[name][rank] = named.all.excess();
    }
    const Thresholds least = Thresholds::of(rules_["pace"]);
    for (const auto& [name, byRank] : excess) {
      const bool followsData = devices_.at(byRank.begin()->first).names.at(name).followsData;
      const std::set<int> changed =
          changedAmong(byRank, followsData ? aboveData(least, name) : least);
      for (const int rank : changed) {
        Named& named = devices_.at(rank).names.at(name);
        named.hasChanged = 2 * changed.size() > byRank.size() || isBeyondChance(rank, named, least);
      }
    }
  }

  bool hasLowerClock(const Device& device) const {
    return device.otherMegahertz > device.megahertz * (1 + rules_["clock"].number());
  }

  /// The cause of what most of a device's kernels have in common, if they have changed.
  std::optional<Cause> commonCauseOf(const Device& device) const {
    if (hasLowerClock(device)) return Cause::Frequency;
    std::vector<double> ofMemory;
    std::vector<std::pair<double, double>> ofCube;
    for (const auto& [name, named] : device.names) {
      if (named.memoryBound.own > 0) ofMemory.push_back(named.memoryBound.excess());
      const Times rest{named.all.own - named.memoryBound.own,
                       named.all.other - named.memoryBound.other};
      if (rest.other > 0 && (!named.followsData || !hasShapes_))
        ofCube.emplace_back(rest.excess(), rest.other);
    }
    const double memory = ofMemory.size() < 2 ? 0 : lowerMedian(ofMemory);
    const bool isMemory = memory > Thresholds::of(rules_["pace"]).shared &&
                          weightedMedian(std::move(ofCube)) <
                              job_.rules["slow_device"]["explained"].number() * memory;
    return isMemory ? std::optional(Cause::Memory) : std::nullopt;
  }

  /// The most that the common cause explains of a kernel's excess.
  double reachOf(Cause cause, const Device& device) const {
    if (cause == Cause::Frequency) return std::log(device.otherMegahertz / device.megahertz);
    std::vector<double> excess;
    for (const auto& entry : device.names) {
      if (entry.second.memoryBound.own > 0) excess.push_back(entry.second.memoryBound.excess());
    }
    return lowerMedian(excess);
  }

  /// Slower kernels give the host time to spare. Without launches, the twin shows how much.
  double idleHiddenBy(double lost, int rank) const {
    const std::optional<int> twin = contrast_.twinOf(rank, [](int) { return true; });
    if (!twin || !contrast_.hasSameSizes) return 0;
    const double hidden = contrast_.other.ranks.at(*twin).idle - contrast_.own.ranks.at(rank).idle;
    return std::clamp(hidden, 0.0, std::max(lost, 0.0));
  }

  void attribute(int rank, const Device& device, std::span<const int> represented) {
    const std::optional<Cause> common = commonCauseOf(device);
    const double reach = common ? reachOf(*common, device) : 0;
    std::map<Cause, std::map<StepId, double>> lost;
    std::map<Cause, WorkMix> mixes;
    std::map<std::string, Cause> causes;
    for (const auto& [name, named] : device.names) {
      const bool isItsOwn = !common || named.all.excess() > reach + rules_["beyond"].number();
      // A lower clock slows those too whose data hides it.
      if (!named.hasChanged && (common != Cause::Frequency || isItsOwn || named.all.excess() <= 0))
        continue;
      const Cause cause = causes[name] = isItsOwn ? Cause::Compute : *common;
      tallies_[cause].kernels += named.all;
      addTo(mixes[cause], named.kind, named.all.own - named.all.other);
      if (named.followsData) tallies_[cause].lostWithData += named.all.own - named.all.other;
      for (const auto& [step, times] : named.steps) lost[cause][step] += times.own - times.other;
    }
    for (const auto& [cause, bySteps] : lost) {
      Tally& tally = tallies_[cause];
      tally.ranks.insert(represented.begin(), represented.end());
      tally.clocks.push_back(device.megahertz);
      tally.otherClocks.push_back(device.otherMegahertz);
      for (const auto& [step, time] : bySteps) {
        for (const int each : represented)
          tally.edit.steps[step].ranks.push_back(
              {.rank = each,
               .scales = {.work = 1 - time / device.totals.at(step)},
               .idleSaved = -idleHiddenBy(time, each),
               .lost = mixes.at(cause)});
      }
    }
    const KernelFeatures& kernels = *job_.kernelsOf(rank);
    const std::vector<Amount> amounts = amountsOf(kernels, job_);
    for (std::size_t i = 0; i < amounts.size(); ++i) {
      const KernelKind& kind = kernels.kinds[i];
      if (!causes.contains(kind.name) || device.expected[i] <= 0) continue;
      Tally::Kind& sum =
          tallies_[causes.at(kind.name)].kinds[{kind.type, hasShapes_ ? kind.shapes : ""}];
      sum.times += {amounts[i].time, amounts[i].count * device.expected[i]};
      sum.count += amounts[i].count;
    }
  }

  Loss lossOf(Cause cause, Tally tally) const {
    const auto lostBy = [](const auto& entry) {
      return entry.second.times.own - entry.second.times.other;
    };
    std::vector<std::pair<std::pair<std::string, std::string>, Tally::Kind>> kinds(
        tally.kinds.begin(), tally.kinds.end());
    std::ranges::stable_sort(kinds, std::greater(), lostBy);
    Loss loss{cause,
              summaryOf(cause, tally),
              {},
              std::move(tally.edit),
              2 * tally.ranks.size() > job_.lookalikes.size()};
    for (const auto& [key, kind] : leading(kinds, kKindsListed)) {
      const auto [before, now] = contrast_.inOrder(kind.times.own, kind.times.other);
      loss.evidence.push_back(tr("{}{}: {:.1f} µs a call, against {:.1f} µs ({:.2f}x).",
                                 "{}{}：每次 {:.1f} µs，基线为 {:.1f} µs（{:.2f} 倍）。", key.first,
                                 key.second.empty() ? "" : " [" + key.second + "]",
                                 now / kind.count / 1e3, before / kind.count / 1e3, now / before));
    }
    if (!hasShapes_ && cause != Cause::Frequency) {
      loss.evidence.push_back(withoutShapes());
    } else if (cause == Cause::Compute &&
               2 * tally.lostWithData > tally.kernels.own - tally.kernels.other) {
      loss.evidence.push_back(
          tr("Their time also follows the data, such as the lengths of packed sequences.",
             "其耗时还取决于数据，例如打包序列的长度。"));
    }
    return loss;
  }

  Text summaryOf(Cause cause, const Tally& tally) const {
    const Text where = contrast_.where(tally.ranks, job_.lookalikes.size());
    if (cause == Cause::Frequency) {
      const auto [before, now] =
          contrast_.inOrder(meanOfKnown(tally.clocks), meanOfKnown(tally.otherClocks));
      return tr("The AI Core frequency went from {:.0f} to {:.0f} MHz {}.",
                "{2} AI Core 频率从 {0:.0f} MHz 变为 {1:.0f} MHz。", before, now, where);
    }
    const auto [before, now] = contrast_.inOrder(tally.kernels.own, tally.kernels.other);
    return tr(
        "{} take {:.2f} times as long {}.", "{2}{0}的耗时变为 {1:.2f} 倍。",
        cause == Cause::Memory ? tr("Memory-bound kernels", "访存受限算子") : subjectOf(tally),
        now / before, where);
  }

  /// The types that hold nearly all of the loss, if they are few.
  Text subjectOf(const Tally& tally) const {
    std::map<std::string, double> byType;
    double rest = 0;
    for (const auto& [key, kind] : tally.kinds) {
      byType[key.first] += kind.times.own - kind.times.other;
      rest += kind.times.own - kind.times.other;
    }
    std::vector<std::pair<std::string, double>> types(byType.begin(), byType.end());
    std::ranges::stable_sort(types, std::greater(), [](const auto& type) { return type.second; });
    const double little = rest / 20;
    std::vector<std::string> named;
    for (const auto& [type, lost] : leading(types, kKindsListed)) {
      named.push_back(type);
      if ((rest -= lost) <= little)
        return tr("{} kernels", " {} 算子", fmt::to_string(fmt::join(named, ", ")));
    }
    return tr("The same kernels", "相同算子");
  }

  static Text withoutShapes() {
    return tr("Shapes were not recorded in both runs, so this may also be more work.",
              "并非两次运行都记录了 shape，因此也可能是计算量发生了变化。");
  }

  /// For dumps without kernels, whose ops show that the work is the same.
  Losses byComputeTime() const {
    std::map<int, Times> times;
    std::map<int, double> excess;
    for (const auto& [rank, own] : contrast_.own.ranks) {
      const RankSnapshot& twin =
          contrast_.other.ranks.at(contrast_.twinOf(rank, [](int) { return true; }).value_or(rank));
      if (twin.ops > 0 && std::abs(own.ops / twin.ops - 1) > contrast_.rules["work"].number())
        return {};
      times[rank] = {own.computing, twin.computing};
      excess[rank] = times[rank].excess();
    }
    const double noise = std::min(contrast_.own.unevenness, contrast_.other.unevenness);
    std::set<int> slower = changedAmong(excess, Thresholds::of(rules_["pace"]).above(noise));
    if (2 * slower.size() <= excess.size())
      std::erase_if(slower,
                    [&](int rank) { return !contrast_.own.accuses(rank, {Cause::Compute}); });
    if (slower.empty()) return {};
    Loss loss{.cause = Cause::Compute,
              .evidence = {withoutShapes()},
              .isShared = 2 * slower.size() > excess.size()};
    Times total;
    for (const int rank : slower) {
      loss.edit.inEveryStep.push_back({rank,
                                       {.work = std::exp(-excess[rank])},
                                       -idleHiddenBy(times[rank].own - times[rank].other, rank)});
      total += times[rank];
    }
    const auto [before, now] = contrast_.inOrder(total.own, total.other);
    loss.summary = tr("Computing takes {:.2f} times as long {}.", "{1}的计算耗时变为 {0:.2f} 倍。",
                      now / before, contrast_.where(slower, excess.size()));
    return {loss};
  }

  const Contrast& contrast_;
  const Job& job_;
  const Rule& rules_;
  bool hasShapes_;
  std::map<int, Device> devices_;  ///< of the ranks that were read
  std::map<Cause, Tally> tallies_;
};

}  // namespace

Losses deviceLosses(const Contrast& contrast, const Job& job) {
  return DeviceComparison(contrast, job).find();
}

}  // namespace rankscope::diagnosis
