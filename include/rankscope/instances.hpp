// Brings together the ops that ranks took part in together.
//
//   member    Channel<RankOps> ops_{*this};
//   map       sendCollectives(rank, match, ops_, out);  sendTransfers(rank, ops_, out);
//   combine   forEachInstance(received, visit);
//
// The groups are spread over a fixed number of keys. The ops of one meet in one place, since their
// names alone do not tell which belong together.
#pragma once

#include <cereal/types/map.hpp>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/phases.hpp"

namespace rankscope {

/// One rank's op. Its text is valid while its instance is visited.
struct Participant {
  int rank = 0;
  Interval span{};
  StepId step = kNoStep;
  std::int64_t count = kUnknown;  ///< elements
  std::string_view name{};
  std::string_view type{};
  std::string_view dataType{};

  Ns duration() const { return span.length(); }
};

/// A collective, with its participants by rank; or a send, a receive or a batch of them, with that
/// op first and then its other ends. Each of those is the first of an instance of its own.
struct Instance {
  std::string_view group{};  ///< its hash
  std::string_view groupId{};
  bool isTransfer = false;
  std::span<const Participant> participants{};

  /// The participants that no other instance accounts for.
  std::span<const Participant> own() const {
    return isTransfer ? participants.first(1) : participants;
  }
  /// The last to arrive, which waited least. Of equals the lowest rank, here and in `longest`.
  const Participant& shortest() const;
  const Participant& longest() const;
};

/// `WithinStep` needs Part::EventSteps or Part::CommOpsToMatch.
enum class Match : std::uint8_t { ByName, WithinStep };

/// One rank's ops of some groups, on their way.
struct RankOps;

void sendCollectives(const RankProfile& rank, Match match, const Channel<RankOps>& channel,
                     WorkerEmitter& out);
/// Ask for Part::CommOpsToMatch, which tells the other end. All members of a group must send in one
/// phase.
void sendTransfers(const RankProfile& rank, const Channel<RankOps>& channel, WorkerEmitter& out);

/// The order depends on the ops alone.
void forEachInstance(const Received<RankOps>& received,
                     const std::function<void(const Instance&)>& visit);

/// The hashes of the groups that `rank` has ops in or that its metadata lists; none without ops.
std::vector<std::string> groupsOf(const RankProfile& rank);

/// How many members of each group are in the input.
class GroupSizes {
 public:
  /// Call it with the `groupsOf` each rank.
  void count(const std::vector<std::string>& groups);
  /// False if a member that is in the input did not record its part, as at the ends of a capture.
  bool isWhole(const Instance& instance) const;

  void serialize(auto& archive) { archive(sizes_); }

 private:
  std::map<std::string, std::size_t, std::less<>> sizes_;
};

}  // namespace rankscope
