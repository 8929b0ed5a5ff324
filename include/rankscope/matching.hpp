// Which ops on different ranks are one and the same communication.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "rankscope/communication.hpp"
#include "rankscope/intervals.hpp"

namespace rankscope {

struct RankProfile;

/// Pointer-free, so that a vector of them travels as a `Block`.
struct TimedOp {
  Interval span{};
  std::uint64_t name = 0;  ///< from `nameKey`
  OpKind kind = OpKind::Other;
};

/// Equal for equal names on every process.
std::uint64_t nameKey(std::string_view opName);

/// The group-local ranks that the tasks of a send or receive name; -1 where they name none.
struct Ends {
  std::int32_t own = -1;
  std::int32_t other = -1;
  std::int32_t another = -1;  ///< of a batch that talks to both neighbours
  bool namesMore = false;

  bool namesOne() const { return own >= 0 && another < 0; }
};

/// Parallel to `commOps`. Needs Part::CommOpsToMatch or Part::CommTasks, and a dump of Level1.
std::vector<Ends> endsOf(const RankProfile& rank);

/// One rank's ops in one group, by start.
struct Member {
  std::span<const TimedOp> ops{};
  /// What to subtract from its times to reach a clock shared with the other members, if known.
  std::optional<Ns> clockOffset{};
  /// The members that its links show it to send to. Members that nothing is known of are taken to
  /// be in pipeline order, with one that has no ops in the place of each absent rank.
  std::vector<std::uint32_t> peers{};
  bool hasAbsentPeer = false;    ///< it sends to a rank that is not among the members
  std::span<const Ends> ends{};  ///< parallel to `ops`, or empty
};

/// `members[member].ops[op]`.
struct OpRef {
  std::uint32_t member = 0;
  std::uint32_t op = 0;
  bool operator==(const OpRef&) const = default;
};

/// The group's collectives, in order of first appearance, each as its ops by member. One that a
/// member did not record is shorter.
///
/// They are matched by name, and a repeated name by its order. But each rank numbers the ops that
/// it records itself. So where the times refute the names, a member is aligned with those before
/// it by the order, kinds and ends of its ops.
std::vector<std::vector<OpRef>> matchCollectives(std::span<const Member> members);

/// The two ends of a transfer, the lower member first.
struct OpPair {
  OpRef first;
  OpRef second;
  bool operator==(const OpPair&) const = default;
};

/// The group's sends and receives, whose names differ. Those between two ranks are matched by
/// order, where the `ends` or the group's size tell the two, and otherwise by ending together;
/// unknown clock offsets are estimated. An op without a partner is in no pair; a batchSendRecv may
/// be in several.
std::vector<OpPair> matchTransfers(std::span<const Member> members);

}  // namespace rankscope
