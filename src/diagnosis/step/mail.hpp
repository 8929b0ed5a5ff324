// What ranks send to the owner of a step: a `RankStep` each, and later some a `Timeline`.
#pragma once

#include <string>
#include <type_traits>

#include "diagnosis/timeline.hpp"
#include "model/streaming_analysis.hpp"

namespace rankscope::diagnosis {

template <typename T>
inline constexpr bool kIsTimeline = std::is_same_v<T, Timeline>;

template <typename T>
void sendToStep(StepId step, int round, T value, WorkerEmitter& out) {
  out.toOwner(std::to_string(step), std::pair(kIsTimeline<T>, std::move(value)), round);
}

/// Calls `take(rank, value)` in the order of sending.
template <typename T>
void forEachOfKind(const GatheredStream& step, const auto& take) {
  step.forEachMessage([&](const Message& message) {
    if (message.as<bool>() == kIsTimeline<T>)
      take(message.rank, message.as<std::pair<bool, T>>().second);
  });
}

}  // namespace rankscope::diagnosis
