// The devices and hosts that are at fault in more than one capture.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "diagnosis/captures/captures.hpp"

namespace rankscope::diagnosis {

struct Offence {
  const CaptureLabel* capture = nullptr;
  std::vector<Cause> causes{};  ///< each once
};

struct RepeatOffender {
  std::string host{};
  DeviceId device = kNoDevice;      ///< for the whole host
  std::vector<Offence> offences{};  ///< one for each capture, oldest first
  std::size_t tookPartIn = 0;       ///< captures

  /// Each once, in the order of their first offence.
  std::vector<Cause> causes() const;
};

/// The most frequent first. They point into `captures`. A device is not listed for faults of its
/// whole host alone.
std::vector<RepeatOffender> repeatOffendersOf(std::span<const CaptureVerdict> captures);

/// "device 5 of node-001 was slow in 3 of 3 captures: 2026-03-01 12:00 (frequency), ..."
Text sentenceOf(const RepeatOffender& offender);

}  // namespace rankscope::diagnosis
