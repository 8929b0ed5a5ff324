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

/// Pointer-free, so that a vector of them travels as a `Block`.
struct TimedOp {
  Interval span{};
  std::uint64_t name = 0;  ///< from `nameKey`
  OpKind kind = OpKind::Other;
};

/// Equal for equal names on every process.
std::uint64_t nameKey(std::string_view opName);

/// One rank's ops in one group, by start.
struct Member {
  std::span<const TimedOp> ops{};
  /// What to subtract from its times to reach a clock shared with the other members, if known.
  std::optional<Ns> clockOffset{};
  /// The members that it sends to or receives from. If none lists any, members are taken to be in
  /// pipeline order, the last next to the first.
  std::vector<std::uint32_t> peers{};
};

/// `members[member].ops[op]`.
struct OpRef {
  std::uint32_t member = 0;
  std::uint32_t op = 0;
  bool operator==(const OpRef&) const = default;
};

/// The group's collectives, in order of first appearance, each as its ops by member. They are
/// matched by name, and a repeated name by its order. One that a member did not record is shorter.
std::vector<std::vector<OpRef>> matchCollectives(std::span<const Member> members);

/// The two ends of a transfer, the lower member first.
struct OpPair {
  OpRef first;
  OpRef second;
  bool operator==(const OpPair&) const = default;
};

/// The group's sends and receives. Their names differ and do not tell the other end, so they are
/// matched by order in a group of two, and otherwise by ending together; unknown clock offsets are
/// estimated. An op without a partner is in no pair; a batchSendRecv may be in several.
std::vector<OpPair> matchTransfers(std::span<const Member> members);

}  // namespace rankscope
