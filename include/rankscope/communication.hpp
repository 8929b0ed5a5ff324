// The naming conventions of HCCL groups, operations and links.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rankscope {

/// `Local` is a copy inside one device. `Ub` is the unified bus, and `Uboe` that bus over Ethernet.
/// Summaries give an op's traffic under the first five. `Sdma` is the sum of all copies between
/// devices: those over `Hccs`, `Pcie` and `Sio`, and those over links that have no row of their
/// own.
enum class Transport : std::uint8_t { Rdma, Hccs, Pcie, Sdma, Sio, Local, Ub, Uboe };
inline constexpr std::size_t kTransportCount = static_cast<std::size_t>(Transport::Uboe) + 1;

/// `RDMA`, `HCCS`, ..., as the profiler spells them.
std::string_view nameOf(Transport transport);
/// Any letter case; also the link types `HCCS_SW`, `ROCE`, `STANDARD_ROCE` and `ON_CHIP`.
std::optional<Transport> parseTransport(std::string_view name);

/// The packet size above which the profiler calls a packet large.
constexpr double largePacketMb(Transport transport) {
  return transport == Transport::Rdma ? 0.5 : 32.0;
}

/// The decimal 64-bit hash by which summaries name the group `id`. An `id` of digits alone is
/// taken to be that hash already, which the profiler writes when it cannot resolve a group.
std::string groupHash(std::string_view id);

enum class OpKind : std::uint8_t {
  AllReduce,
  AllGather,
  ReduceScatter,
  AllToAll,  ///< alltoallv too
  Broadcast,
  Reduce,
  Scatter,
  Send,
  Receive,
  BatchSendRecv,
  Other,
};

/// From a name or type in any letter case: `hcom_allReduce__612_4_1`, `HcclSend`.
OpKind opKind(std::string_view name);

constexpr bool isPointToPoint(OpKind kind) {
  return kind == OpKind::Send || kind == OpKind::Receive || kind == OpKind::BatchSendRecv;
}

/// The fields of `hcom_<kind>__<digits>_<index>[_<iteration>]`.
struct OpName {
  std::string_view type;         ///< `hcom_allReduce_`
  std::string_view groupDigits;  ///< the last three digits of the group's hash
  std::int64_t index = 0;        ///< counts the rank's ops in that group; -1 if begun too early
};
std::optional<OpName> parseOpName(std::string_view name);

/// Bytes per element of an HCCL data type (`FP16`, `BFP16`, `INT8`, ...), in any letter case.
std::optional<int> bytesPerElement(std::string_view dataType);

}  // namespace rankscope
