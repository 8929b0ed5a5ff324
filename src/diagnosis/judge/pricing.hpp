// Replaying the steps without each suspicion, and keeping those that cost enough.
#pragma once

#include <vector>

#include "diagnosis/judge/inquiry.hpp"
#include "diagnosis/step/replay.hpp"

namespace rankscope::diagnosis {

/// What `reduce` asks of the steps' owners: their reports, or else the savings of `whatIf`.
struct StepRequest {
  Peers peers{};
  std::optional<WhatIf> whatIf{};

  void serialize(auto& archive) { archive(peers, whatIf); }
};

struct Prices {
  std::vector<Suspicion> faults;  ///< with their cost and steps, most costly first
  /// Nanoseconds by step that a balance would save once the faults are mended.
  std::map<StepId, double> ofStages;
  std::map<StepId, double> ofWork;
};

/// Each is replayed twice, mended alone and left alone, since stragglers hide each other.
Prices price(std::vector<Suspicion> suspicions, Inquiry& inquiry);

}  // namespace rankscope::diagnosis
