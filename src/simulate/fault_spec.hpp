// What can be wrong with a job, as data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "rankscope/communication.hpp"
#include "rankscope/rank_info.hpp"

namespace rankscope::simulation {

/// What a fault strikes.
enum class FaultKind : std::uint8_t {
  Rank,
  Host,
  Link,
  Port,    ///< every RDMA link of a rank
  Uplink,  ///< every RDMA link of a host
  Switch,  ///< every link between a range of hosts and the others
  All,     ///< every rank or every link, so that nobody is the culprit
};

enum class Cause : std::uint8_t {
  Compute,
  Frequency,
  Thermal,
  Memory,
  Dispatch,
  Neighbour,
  Gc,
  Dataloader,
  Allocator,
  Compile,
  Checkpoint,
  Bandwidth,
  Retransmission,
};

struct TargetTraits {
  std::string_view name;     ///< in `--fault`
  std::string_view verdict;  ///< the `kind` in `verdict.json`
  int numbers;               ///< that follow its name
  bool countsHosts;          ///< those numbers are hosts, not ranks
  bool onLinks;
};

struct CauseTraits {
  std::string_view name;     ///< in `--fault`
  std::string_view verdict;  ///< the `cause` in `verdict.json`
  bool stalls;               ///< its size is milliseconds, not a factor
  bool onLinks;
  double most;  ///< the size at which the search for a cost stops
};

const TargetTraits& traitsOf(FaultKind kind);
const CauseTraits& traitsOf(Cause cause);
std::optional<FaultKind> targetNamed(std::string_view name);
std::optional<Cause> causeNamed(std::string_view name);

struct Fault {
  FaultKind kind = FaultKind::Rank;
  int target = 0;    ///< the rank or host; one end of a link; the first host behind a switch
  int otherEnd = 0;  ///< of a link; the last host behind a switch
  Cause cause = Cause::Compute;
  /// How many times slower, or the milliseconds of a stall. If absent, `costPercent` decides.
  std::optional<double> size{};
  double costPercent = 15;       ///< the share of the step that this fault alone should cost
  std::optional<StepId> step{};  ///< the only step that it strikes
  int every = 1;                 ///< it strikes one step in so many; on all ranks, each in its turn
  std::string kernels{};         ///< with Cause::Compute: only types that contain this
  std::optional<Transport> transport{};  ///< on all links: only those of this transport
};

/// `rank=5,cause=compute,factor=1.3`, `link=3-11,cause=retransmission,ms=40,step=14`,
/// `all,cause=gc,cost=10,every=4`. Throws `UsageError`.
Fault parseFault(std::string_view text);

}  // namespace rankscope::simulation
