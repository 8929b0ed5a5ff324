// The profilers' spellings of values, the same in databases and in text.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "rankscope/profile.hpp"

namespace rankscope::input::events {

/// A time that was not recorded. `sortEvents` drops the events that have one.
inline constexpr Ns kNoTime = std::numeric_limits<Ns>::min();

/// The span of an event that `sortEvents` is to drop without a warning: one of another device, say.
inline constexpr Interval kLeftOut{0, kNoTime + 1};

/// Whether `span` was recorded, and is small enough to compute with.
constexpr bool isSound(Interval span) {
  constexpr Ns kLimit = Ns{1} << 62;
  return -kLimit < span.start && span.start <= span.end && span.end < kLimit;
}

/// Both must come from `parseMicroseconds`.
inline Interval spanOf(std::optional<Ns> start, std::optional<Ns> duration) {
  return start && duration ? Interval{*start, *start + *duration} : Interval{kNoTime, kNoTime};
}

/// An id, for which 2^32 - 1 stands when there is none.
constexpr std::int64_t recordedId(std::optional<std::int64_t> id) {
  return id && *id >= 0 && *id != std::numeric_limits<std::uint32_t>::max() ? *id : kUnknown;
}

/// The same for streams, planes, ranks, devices and block counts.
constexpr std::int32_t recordedSmallId(std::optional<std::int64_t> id) {
  const bool fits = id && *id >= 0 && *id <= std::numeric_limits<std::int32_t>::max();
  return static_cast<std::int32_t>(fits ? *id : kUnknown);
}

/// A count or size, or a model id: there, 2^32 - 1 is what the profiler's own tables show.
constexpr std::int64_t recordedAmount(std::optional<std::int64_t> amount) {
  return amount && *amount >= 0 ? *amount : kUnknown;
}

inline constexpr double kNotCounted = std::numeric_limits<double>::quiet_NaN();

/// Without enclosing quotes; absent if empty or a placeholder.
Symbol internRecorded(StringPool& strings, std::string_view text);

/// Fills `kind`, and `type` where it was not recorded, from the name.
void classifyByName(CommOp& op, StringPool& strings);

/// Whether a GPU kernel of that name is a communication op.
bool isNcclKernel(std::string_view name);

/// With the prefix `aic_`, which chips without vector cores, such as the 310P, leave out.
std::string counterName(std::string_view recorded);

/// Of `Input Dims` and `Input type`, which PyTorch writes with a line for each input.
Symbol internInputs(StringPool& strings, std::string_view text);

/// The function's own name, without its namespaces and arguments.
Symbol gpuKernelType(StringPool& strings, Symbol name);

/// The device of events that name none.
inline DeviceId soleDevice(const RankInfo& info) {
  return info.devices.size() == 1 ? info.devices.front() : kNoDevice;
}

/// From `acl`, `model`, `node`, `hccl` or `runtime`.
CannLayer cannLayer(std::string_view name);

}  // namespace rankscope::input::events
