// The mail of steps. A rank sends a `RankStep` for each, and later perhaps a `Timeline`, to a key
// of its own. From there they are dealt to their shards, once the root has cut the job.
#pragma once

#include <limits>
#include <string>
#include <type_traits>

#include "diagnosis/timeline.hpp"
#include "rankscope/analysis.hpp"

namespace rankscope::diagnosis {

// The shards exchange letters for as long as they need, so the diagnosis numbers its rounds itself.
// Ranks send in the round of their edition: steps may be found anew twice.
inline constexpr int kEditions = 3;
inline constexpr int kStepsRound = kEditions;
constexpr int timelinesRound(int edition) {
  return kStepsRound + 1 + edition;
}
/// From here on, the shards' letters to each other.
inline constexpr int kFirstExchangeRound = timelinesRound(kEditions);
/// A graph that its owner has no room for.
inline constexpr int kShelfRound = std::numeric_limits<int>::max();

/// What the owner of a key does in a round.
enum class Errand : std::uint8_t {
  Deal,    ///< passes a rank's mail on to its shards
  Start,   ///< takes up a `StepRequest`
  Resume,  ///< goes on with the other shards' letters
};
constexpr Errand errandIn(int round) {
  if (round < kEditions) return Errand::Deal;
  return round == kStepsRound ? Errand::Start : Errand::Resume;
}

struct Envelope {
  StepId step = kNoStep;
  int rank = 0;
  bool holdsTimeline = false;

  void serialize(auto& archive) { archive(step, rank, holdsTimeline); }
};

template <typename T>
void sendToStep(StepId step, int rank, int edition, T value, WorkerEmitter& out) {
  out.toOwner(std::to_string(rank),
              std::pair(Envelope{step, rank, std::is_same_v<T, Timeline>}, std::move(value)),
              edition);
}

/// One shard of one step.
struct ShardKey {
  StepId step = kNoStep;
  int shard = 0;

  /// For a step of `count` shards. Consecutive shards and steps go to consecutive processes.
  std::string text(int count) const;
  static ShardKey parse(std::string_view text);
};

}  // namespace rankscope::diagnosis
