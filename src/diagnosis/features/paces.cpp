#include "diagnosis/features/paces.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "model/order_statistics.hpp"
#include "model/shapes.hpp"

namespace rankscope::diagnosis {
namespace {

/// Operations a byte from which the cube bounds a matmul: a 910B does about 200.
constexpr double kCubeIntensity = 100;
/// Below this size a kernel's time is its start-up, not its memory traffic.
constexpr double kSmallBytes = 2e6;
/// Fewer names are whole passes, not kernels.
constexpr std::size_t kFewestNames = 8;
/// Of a rank's time: what it must share with other hosts to be measured against them alone.
constexpr double kLeastShared = 0.1;

/// One rank's calls or kernels of one family and size in one step.
struct Sample {
  int rank;
  std::size_t step;
  double logWork;
  double logTime;
  double weight;
};

/// Like work, whose time is taken to grow as a power of its size.
using Families = std::map<std::string, std::vector<Sample>>;
/// By a rank that was read, those that it stands for.
using Represented = std::map<int, std::vector<int>>;

/// From each rank's own smallest and largest, which its pace does not touch.
double exponentOf(std::span<const Sample> samples) {
  std::map<int, std::pair<const Sample*, const Sample*>> ends;
  for (const Sample& sample : samples) {
    auto& [least, most] = ends.try_emplace(sample.rank, &sample, &sample).first->second;
    least = sample.logWork < least->logWork ? &sample : least;
    most = sample.logWork > most->logWork ? &sample : most;
  }
  std::vector<std::pair<double, double>> slopes;
  for (const auto& [rank, own] : ends) {
    const double range = own.second->logWork - own.first->logWork;
    if (range > 0.1) slopes.emplace_back((own.second->logTime - own.first->logTime) / range, range);
  }
  return slopes.empty() ? 1 : std::clamp(weightedMedian(std::move(slopes)), 0.0, 1.5);
}

using Ratios = std::vector<std::pair<double, double>>;  ///< with their weights

/// What most of many have in common.
double commonOf(Ratios ratios) {
  std::vector<double> plain(ratios.size());
  std::ranges::transform(ratios, plain.begin(), &Ratios::value_type::first);
  return plain.size() < kFewestNames ? NAN : lowerQuartile(plain);
}

class PaceFinder {
 public:
  PaceFinder(const Job& job, const Represented& represented)
      : job_(job), represented_(represented) {}

  void add(const Families& families) {
    for (const auto& entry : families) {
      if (!entry.second.empty()) add(entry.second);
    }
  }

  /// `centreOf` takes the ratios of a rank's families in one step, of which there are some.
  Paces paces(const std::function<double(Ratios)>& centreOf) {
    Paces paces;
    for (auto& [rank, steps] : ratios_) {
      std::vector<double>& own = paces[rank];
      for (auto& [shared, local, total] : steps) {
        double weight = 0;
        for (const auto& ratio : shared) weight += ratio.second;
        if (weight < kLeastShared * total) shared.insert(shared.end(), local.begin(), local.end());
        own.push_back(shared.empty() ? NAN : centreOf(std::move(shared)));
      }
    }
    std::erase_if(paces, [](auto& entry) {
      return std::ranges::all_of(entry.second, [](double v) { return std::isnan(v); });
    });
    return paces;
  }

 private:
  struct StepRatios {
    Ratios shared;  ///< with another host
    Ratios local;
    double total = 0;
  };

  void add(std::span<const Sample> samples) {
    const double exponent = exponentOf(samples);
    const auto valueOf = [&](const Sample& sample) {
      return sample.logTime - exponent * sample.logWork;
    };
    std::map<int, std::vector<double>> byRank;
    for (const Sample& sample : samples) byRank[sample.rank].push_back(valueOf(sample));
    std::vector<std::pair<double, double>> levels;
    std::size_t count = 0;
    bool spansHosts = false;
    for (auto& [rank, values] : byRank) {
      const std::vector<int>& ranks = represented_.at(rank);
      count += ranks.size();
      levels.emplace_back(lowerMedian(values), ranks.size());
      spansHosts = spansHosts || !job_.liesOnOneHost(ranks) ||
                   job_.peers.of(rank).host != job_.peers.of(samples.front().rank).host;
    }
    const double reference = weightedQuantile(std::move(levels), 0.25);
    for (const Sample& sample : samples) {
      StepRatios& step =
          ratios_.try_emplace(sample.rank, job_.steps.size()).first->second[sample.step];
      step.total += sample.weight;
      if (count > 1)
        (spansHosts ? step.shared : step.local)
            .emplace_back(valueOf(sample) - reference, sample.weight);
    }
  }

  const Job& job_;
  const Represented& represented_;
  std::map<int, std::vector<StepRatios>> ratios_;
};

/// The model's own sizes: those that every rank of some stage has in every step. Others count
/// tokens.
std::set<std::int64_t> constantSizes(const Job& job, const Represented& represented) {
  std::map<int, std::pair<std::size_t, std::map<std::int64_t, std::size_t>>> byCohort;
  for (const auto& entry : represented) {
    const KernelFeatures& kernels = *job.kernelsOf(entry.first);
    std::vector<std::vector<Shape>> shapes;
    shapes.reserve(kernels.kinds.size());
    for (const KernelKind& kind : kernels.kinds) shapes.push_back(parseShapes(kind.shapes));
    auto& [samples, counts] = byCohort[job.peers.of(entry.first).cohort];
    for (const auto& [id, step] : kernels.steps) {
      if (!job.steps.contains(id)) continue;
      std::set<std::int64_t> sizes;
      for (const KindTiming& row : step.timings) {
        for (const Shape& shape : shapes[row.kind]) sizes.insert(shape.begin(), shape.end());
      }
      ++samples;
      for (const std::int64_t size : sizes) ++counts[size];
    }
  }
  std::set<std::int64_t> constant;
  for (const auto& [cohort, seen] : byCohort) {
    for (const auto& [size, count] : seen.second) {
      if (count == seen.first) constant.insert(size);
    }
  }
  return constant;
}

enum Bound : std::uint8_t { kCube, kSmall, kMemory, kAttention, kAnyName, kBounds };

struct Family {
  Bound bound = kBounds;  ///< `kBounds` if its time says nothing of the device
  std::string key{};
  double work = 1;
};

Family familyOf(const KernelKind& kind, const std::set<std::int64_t>& constant) {
  if (kind.kernelClass == KernelClass::Attention) return {kAttention, kind.type + kind.shapes};
  const bool isMatmul = kind.kernelClass == KernelClass::Matmul && kind.operations > 0;
  const bool isCube =
      kind.kernelClass == KernelClass::Convolution || kind.kernelClass == KernelClass::Matmul;
  if (isCube && !isMatmul) return {kCube, kind.type + kind.shapes};
  if (kind.bytes <= 0 || (!isMatmul && kind.kernelClass != KernelClass::Vector)) return {};
  std::string key = kind.name + kind.type;
  for (const Shape& shape : parseShapes(kind.shapes)) {
    for (const std::int64_t size : shape)
      key += constant.contains(size) ? fmt::format(",{}", size) : ",?";
    key += ';';
  }
  if (kind.bytes < kSmallBytes) return {kSmall, kind.name + kind.shapes};
  if (isMatmul && kind.operations > kCubeIntensity * kind.bytes)
    return {kCube, key, kind.operations};
  return {kMemory, key, kind.bytes};
}

Family familyByName(const KernelKind& kind, int cohort) {
  const std::string key = fmt::format("{} {}", cohort, kind.name);
  switch (kind.kernelClass) {
    case KernelClass::Matmul:
    case KernelClass::Convolution:
      return {kCube, key};
    case KernelClass::Attention:
      return {kAttention, key};
    case KernelClass::Vector:
    case KernelClass::Other:
      return {kMemory, key};
    default:
      return {};
  }
}

void addSamples(int rank, const Job& job, const std::vector<Family>& ofKinds,
                std::array<Families, kBounds>& families) {
  const KernelFeatures& kernels = *job.kernelsOf(rank);
  std::vector<std::vector<Sample>*> lists;
  lists.reserve(ofKinds.size());
  for (const Family& family : ofKinds)
    lists.push_back(family.bound == kBounds ? nullptr : &families.at(family.bound)[family.key]);
  for (std::size_t step = 0; step < job.stepIds.size(); ++step) {
    const auto own = kernels.steps.find(job.stepIds[step]);
    if (own == kernels.steps.end()) continue;
    for (const KindTiming& row : own->second.timings) {
      if (lists[row.kind] == nullptr || row.median <= 0) continue;
      lists[row.kind]->push_back({rank, step, std::log(ofKinds[row.kind].work),
                                  std::log(row.median),
                                  row.median * static_cast<double>(row.timing.count)});
    }
  }
}

void extendToLookalikes(Paces& paces, const Job& job) {
  for (const auto& [rank, read] : job.lookalikes) {
    if (rank == read || !paces.contains(read)) continue;
    std::vector<double>& own = paces[rank] = paces.at(read);
    const std::vector<double> times = job.byStep(rank, &RankMeasure::computing);
    const std::vector<double> readTimes = job.byStep(read, &RankMeasure::computing);
    for (std::size_t step = 0; step < own.size(); ++step)
      own[step] += std::log(times[step] / readTimes[step]);
  }
}

}  // namespace

bool isMemoryBound(const KernelKind& kind) {
  return (kind.shapes.empty() ? familyByName(kind, 0) : familyOf(kind, {})).bound == kMemory;
}

DevicePaces devicePacesOf(const Job& job) {
  Represented represented;
  for (const auto& [rank, read] : job.lookalikes) represented[read].push_back(rank);
  const bool hasShapes = std::ranges::any_of(
      represented, [&](auto& entry) { return job.kernelsOf(entry.first)->hasShapes(); });
  const std::set<std::int64_t> constant = constantSizes(job, represented);
  std::array<Families, kBounds> families;
  for (const auto& entry : represented) {
    const int rank = entry.first;
    const std::vector<KernelKind>& kinds = job.kernelsOf(rank)->kinds;
    if (!hasShapes && kinds.size() < kFewestNames) continue;
    std::vector<Family> ofKinds;
    ofKinds.reserve(kinds.size());
    for (const KernelKind& kind : kinds)
      ofKinds.push_back(hasShapes ? familyOf(kind, constant)
                                  : familyByName(kind, job.peers.of(rank).cohort));
    addSamples(rank, job, ofKinds, families);
    if (hasShapes) continue;
    for (std::size_t i = 0; i < kinds.size(); ++i)
      ofKinds[i] = {ofKinds[i].bound == kBounds ? kBounds : kAnyName, kinds[i].name};
    addSamples(rank, job, ofKinds, families);
  }
  const auto pacesOf = [&](Bound bound) {
    PaceFinder finder(job, represented);
    finder.add(families.at(bound));
    Paces paces = finder.paces(bound == kAnyName ? commonOf : weightedMedian);
    extendToLookalikes(paces, job);
    return paces;
  };
  DevicePaces paces{pacesOf(kCube), pacesOf(kMemory), pacesOf(kAttention), pacesOf(kAnyName),
                    hasShapes};
  if (paces.cube.empty()) paces.cube = pacesOf(kSmall);
  return paces;
}

double callPaceOf(const Ratios& ratios) {
  constexpr double kFarthest = 1.5;
  const double median = weightedMedian(ratios);
  double total = 0;
  double weights = 0;
  for (const auto& [ratio, weight] : ratios) {
    total += weight * std::clamp(ratio, median - kFarthest, median + kFarthest);
    weights += weight;
  }
  return weights > 0 ? total / weights : 0;
}

Paces callPacesOf(const Job& job) {
  Represented represented;
  Families families;
  for (const auto& [rank, host] : job.hosts) {
    represented[rank] = {rank};
    for (std::size_t step = 0; step < job.stepIds.size(); ++step) {
      const auto own = host.steps.find(job.stepIds[step]);
      if (own == host.steps.end()) continue;
      // Weighted by their number: a call that wraps a whole pass follows the work, not the host.
      for (const CallTiming& call : own->second.calls) {
        if (call.logTotal > 0)
          families[host.names[call.name]].push_back(
              {rank, step, 0, call.logTotal / call.count, static_cast<double>(call.count)});
      }
    }
  }
  PaceFinder finder(job, represented);
  finder.add(families);
  return finder.paces(callPaceOf);
}

}  // namespace rankscope::diagnosis
