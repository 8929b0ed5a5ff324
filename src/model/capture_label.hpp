// One of the captures that an input holds, as it is listed.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "rankscope/rank_info.hpp"
#include "rankscope/text.hpp"

namespace rankscope {

struct CaptureLabel {
  std::string name{};  ///< unique in its input
  /// `2026-03-01T12:01:00`, as in its dumps' names or else in UTC; empty if unknown.
  std::string time{};
  std::size_t ranks = 0;        ///< that have a dump
  std::vector<StepId> steps{};  ///< ascending; read only if there are several captures
};

/// "actor_update, 2026-03-01 12:01:00, 8 ranks, steps 3-4"
Text describe(const CaptureLabel& capture);

}  // namespace rankscope
