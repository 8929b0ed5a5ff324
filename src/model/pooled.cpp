#include "rankscope/pooled.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <boost/sort/spreadsort/integer_sort.hpp>

namespace rankscope {
namespace {

/// Keys share owners' tasks, so that a million op names do not make a million messages. The number
/// is fixed, since the order of the results must not follow the number of processes.
constexpr std::size_t kShards = 32;

struct SymbolKeyHash {
  std::size_t operator()(const SymbolKey& key) const {
    std::uint64_t hash = 0;
    for (const Symbol symbol : key) hash = (hash + symbol.index()) * 0x9E3779B97F4A7C15;
    return hash >> 32;
  }
};

/// Consecutive durations of a `Samples` that share a key.
struct Run {
  std::vector<std::string> key;
  std::uint64_t count = 0;

  void serialize(auto& archive) { archive(key, count); }
};

struct Samples {
  std::vector<Run> runs;
  std::vector<Ns> durations;

  void serialize(auto& archive) { archive(runs, durations); }
};

/// The ranks that hold the best duration so far. Ranks are offered in ascending order.
template <typename Better>
struct Extreme {
  Ns value = 0;
  std::vector<int> ranks;

  void offer(Ns duration, int rank) {
    if (ranks.empty() || Better()(duration, value)) {
      value = duration;
      ranks.assign(1, rank);
    } else if (duration == value && ranks.back() != rank) {
      ranks.push_back(rank);
    }
  }
};

struct Pile {
  std::vector<Ns> durations;
  Extreme<std::less<>> shortest;
  Extreme<std::greater<>> longest;

  void add(std::span<const Ns> more, int rank) {
    const auto [least, most] = std::minmax_element(more.begin(), more.end());
    shortest.offer(*least, rank);
    longest.offer(*most, rank);
    durations.insert(durations.end(), more.begin(), more.end());
  }
};

}  // namespace

Statistics summarizeDurations(std::span<Ns> durations) {
  boost::sort::spreadsort::integer_sort(durations.begin(), durations.end());
  return summarize({durations.begin(), durations.end()});
}

struct DurationGroups::Index : tsl::robin_map<SymbolKey, std::size_t, SymbolKeyHash> {};

DurationGroups::DurationGroups() : index_(std::make_unique<Index>()) {}
DurationGroups::~DurationGroups() = default;

void DurationGroups::add(const SymbolKey& key, Ns duration) {
  const auto [entry, isNew] = index_->try_emplace(key, groups_.size());
  if (isNew) groups_.push_back({key});
  groups_[entry->second].durations.push_back(duration);
}

struct SamplePool::Shard : Samples {};

SamplePool::SamplePool() : shards_(kShards) {}
SamplePool::~SamplePool() = default;

void SamplePool::add(std::initializer_list<std::string_view> key, std::span<const Ns> durations) {
  if (durations.empty()) return;
  std::size_t hash = 0;
  for (const std::string_view part : key) {
    boost::hash_combine(hash, std::hash<std::string_view>()(part));
  }
  Shard& shard = shards_[hash % kShards];
  shard.runs.push_back({{key.begin(), key.end()}, durations.size()});
  shard.durations.insert(shard.durations.end(), durations.begin(), durations.end());
}

void SamplePool::send(WorkerEmitter& out, int round) const {
  for (std::size_t i = 0; i < kShards; ++i) {
    if (!shards_[i].runs.empty()) out.toOwner<Samples>(std::to_string(i), shards_[i], round);
  }
}

void combinePooled(const Gathered& gathered, WorkerEmitter& out) {
  using Key = std::vector<std::string>;
  tsl::robin_map<Key, std::size_t, boost::hash<Key>> index;
  std::vector<Pile> piles;
  std::vector<Pooled> results;
  for (const Message& message : gathered.messages) {
    auto samples = message.as<Samples>();
    std::span<const Ns> rest = samples.durations;
    for (Run& run : samples.runs) {
      const auto [entry, isNew] = index.try_emplace(run.key, piles.size());
      if (isNew) {
        piles.emplace_back();
        results.push_back({std::move(run.key)});
      }
      piles[entry->second].add(rest.first(run.count), message.rank);
      rest = rest.subspan(run.count);
    }
  }
  for (std::size_t i = 0; i < piles.size(); ++i) {
    results[i].statistics = summarizeDurations(piles[i].durations);
    results[i].minRanks = std::move(piles[i].shortest.ranks);
    results[i].maxRanks = std::move(piles[i].longest.ranks);
  }
  out.toRoot(results);
}

void forEachPooled(Cluster& cluster, const std::function<void(Pooled)>& visit, int round) {
  cluster.combine(cluster.keys(round), {}, round, [&](const Message& reply) {
    for (Pooled& entry : reply.as<std::vector<Pooled>>()) visit(std::move(entry));
  });
}

std::vector<Pooled> collectPooled(Cluster& cluster, int round) {
  std::vector<Pooled> all;
  forEachPooled(
      cluster, [&](Pooled entry) { all.push_back(std::move(entry)); }, round);
  std::sort(all.begin(), all.end(), [](const Pooled& a, const Pooled& b) { return a.key < b.key; });
  return all;
}

}  // namespace rankscope
