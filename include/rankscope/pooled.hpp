// Exact statistics of durations per key: on one rank, and pooled over all ranks.
//
//   member    PoolChannel durations_{*this};
//   map       SamplePool pool;  pool.add({name}, durations);  durations_.send(pool, out);
//   reduce    for (const Pooled& entry : durations_.collect(cluster)) ...
//
// The durations of a key meet at its owner only; the root receives a `Pooled` per key.
#pragma once

#include <array>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/analysis.hpp"
#include "rankscope/statistics.hpp"

namespace rankscope {

/// Sorts `durations`. All zero if there are none.
Statistics summarizeDurations(std::span<Ns> durations);

/// Up to four strings of one rank.
using SymbolKey = std::array<Symbol, 4>;

struct DurationGroup {
  SymbolKey key{};
  std::vector<Ns> durations{};
};

/// One rank's durations by key.
class DurationGroups {
 public:
  DurationGroups();
  ~DurationGroups();

  void add(const SymbolKey& key, Ns duration);
  /// In the order of their first durations.
  std::vector<DurationGroup>& groups() { return groups_; }

 private:
  struct Index;
  std::unique_ptr<Index> index_;
  std::vector<DurationGroup> groups_;
};

/// One rank's part of the pooled statistics.
class SamplePool {
 public:
  SamplePool();
  ~SamplePool();

  /// A key has any number of parts, and may be added many times.
  void add(std::initializer_list<std::string_view> key, std::span<const Ns> durations);
  /// What `PoolChannel::send` does. All that is sent in `round` must be of pools.
  void send(WorkerEmitter& out, int round = 0) const;

 private:
  struct Shard;
  std::vector<Shard> shards_;
};

/// The durations of one key on all ranks.
struct Pooled {
  std::vector<std::string> key{};
  Statistics statistics{};
  std::vector<int> minRanks{};  ///< those that hold the shortest duration, ascending; never empty
  std::vector<int> maxRanks{};  ///< the same for the longest

  void serialize(auto& archive) { archive(key, statistics, minRanks, maxRanks); }
};

/// Which of the ranks that hold an extreme are listed. Where durations tie, that may be every rank.
enum class Holders : std::uint8_t { All, Lowest };

// `PoolChannel`, for an analysis that numbers its rounds itself.
void combinePooled(const Gathered& gathered, WorkerEmitter& out, Holders holders = Holders::All);
void forEachPooled(Cluster& cluster, const std::function<void(Pooled)>& visit, int round = 0);
std::vector<Pooled> collectPooled(Cluster& cluster, int round = 0);

/// A `Channel` for pools, with the phase that sums them up.
class PoolChannel {
 public:
  explicit PoolChannel(Analysis& analysis, Holders holders = Holders::All);

  void send(const SamplePool& pool, WorkerEmitter& out) const { pool.send(out, round_); }
  /// For keys too many to keep. Their order depends on the keys alone.
  void forEach(Cluster& cluster, const std::function<void(Pooled)>& visit) const {
    forEachPooled(cluster, visit, round_);
  }
  /// Sorted by key.
  std::vector<Pooled> collect(Cluster& cluster) const { return collectPooled(cluster, round_); }

 private:
  int round_;
};

}  // namespace rankscope
