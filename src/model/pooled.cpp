#include "rankscope/pooled.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <boost/sort/spreadsort/integer_sort.hpp>

#include "model/duration_counts.hpp"
#include "model/symbols_hash.hpp"

namespace rankscope {
namespace {

/// Keys share owners' tasks, so that a million op names do not make a million messages. The number
/// is fixed, since the order of the results must not follow the number of processes.
constexpr std::size_t kShards = 32;

/// A key travels as one string, each part after its length, so that nothing is allocated per key.
using PartLength = std::uint32_t;

void appendPart(std::string& keys, std::string_view part) {
  const auto length = static_cast<PartLength>(part.size());
  keys.append(reinterpret_cast<const char*>(&length), sizeof length).append(part);
}

std::vector<std::string> partsOf(std::string_view key) {
  std::vector<std::string> parts;
  while (!key.empty()) {
    PartLength length = 0;
    key.remove_prefix(key.copy(reinterpret_cast<char*>(&length), sizeof length));
    parts.emplace_back(key.substr(0, length));
    key.remove_prefix(length);
  }
  return parts;
}

/// Runs of durations, each with its key.
struct Samples {
  struct Run {
    std::uint32_t keyLength = 0;
    std::uint32_t packedLength = 0;
  };
  std::vector<Run> runs;
  std::string keys;
  std::string durations;  ///< each run's from `appendPacked`

  void serialize(auto& archive) { archive(Block(runs), keys, durations); }
};

struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};

/// The ranks that hold the best duration so far. Ranks are offered in ascending order.
template <typename Better>
struct Extreme {
  Ns value = 0;
  std::vector<int> ranks;

  void offer(Ns duration, int rank, Holders holders) {
    if (ranks.empty() || Better()(duration, value)) {
      value = duration;
      ranks.assign(1, rank);
    } else if (holders == Holders::All && duration == value && ranks.back() != rank) {
      ranks.push_back(rank);
    }
  }
};

struct Pile {
  DurationCounts durations;
  Extreme<std::less<>> shortest;
  Extreme<std::greater<>> longest;

  void add(std::span<const Ns> sorted, int rank, Holders holders) {
    shortest.offer(sorted.front(), rank, holders);
    longest.offer(sorted.back(), rank, holders);
    durations.add(sorted);
  }
};

}  // namespace

Statistics summarizeDurations(std::span<Ns> durations) {
  boost::sort::spreadsort::integer_sort(durations.begin(), durations.end());
  return summarize({durations.begin(), durations.end()});
}

struct DurationGroups::Index : tsl::robin_map<SymbolKey, std::size_t, SymbolsHash> {};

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
  for (const std::string_view part : key) boost::hash_combine(hash, TextHash()(part));
  Shard& shard = shards_[hash % kShards];
  const std::size_t keyStart = shard.keys.size();
  for (const std::string_view part : key) appendPart(shard.keys, part);
  const std::size_t packedStart = shard.durations.size();
  appendPacked(shard.durations, {durations.begin(), durations.end()});
  shard.runs.push_back({static_cast<std::uint32_t>(shard.keys.size() - keyStart),
                        static_cast<std::uint32_t>(shard.durations.size() - packedStart)});
}

void SamplePool::send(WorkerEmitter& out, int round) const {
  for (std::size_t i = 0; i < kShards; ++i) {
    if (!shards_[i].runs.empty()) out.toOwner<Samples>(std::to_string(i), shards_[i], round);
  }
}

void combinePooled(const Gathered& gathered, WorkerEmitter& out, Holders holders) {
  tsl::robin_map<std::string, std::size_t, TextHash, std::equal_to<>> index;
  std::vector<Pile> piles;
  std::vector<Pooled> results;
  for (const Message& message : gathered.messages) {
    const auto samples = message.as<Samples>();
    std::string_view keys = samples.keys;
    std::string_view durations = samples.durations;
    for (const auto [keyLength, packedLength] : samples.runs) {
      const std::string_view key = keys.substr(0, keyLength);
      auto entry = index.find(key);
      if (entry == index.end()) {
        entry = index.emplace(key, piles.size()).first;
        piles.emplace_back();
        results.push_back({partsOf(key)});
      }
      piles[entry->second].add(unpackDurations(durations.substr(0, packedLength)), message.rank,
                               holders);
      keys.remove_prefix(keyLength);
      durations.remove_prefix(packedLength);
    }
  }
  for (std::size_t i = 0; i < piles.size(); ++i) {
    results[i].statistics = piles[i].durations.statistics();
    results[i].minRanks = std::move(piles[i].shortest.ranks);
    results[i].maxRanks = std::move(piles[i].longest.ranks);
  }
  out.toRoot(results);
}

PoolChannel::PoolChannel(Analysis& analysis, Holders holders)
    : round_(analysis.addRound([holders](const Gathered& gathered, WorkerEmitter& out) {
        combinePooled(gathered, out, holders);
      })) {}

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
