// Exact statistics of durations per key: on one rank, and pooled over all ranks.
//
//   map       SamplePool pool;  pool.add({name}, durations);  pool.send(out);
//   combine   combinePooled(gathered, out);
//   reduce    for (const Pooled& entry : collectPooled(cluster)) ...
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
  /// Call it from `map` or `revisit`. All that is sent in `round` must be of pools.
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

/// The whole of `Analysis::combine` for the round that pools were sent in.
void combinePooled(const Gathered& gathered, WorkerEmitter& out, Holders holders = Holders::All);

/// For keys too many to keep. Their order depends on the keys alone.
void forEachPooled(Cluster& cluster, const std::function<void(Pooled)>& visit, int round = 0);
/// Sorted by key.
std::vector<Pooled> collectPooled(Cluster& cluster, int round = 0);

}  // namespace rankscope
