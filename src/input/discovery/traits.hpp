// What a dump holds that tells its capture from another. It takes opening the dump's files, so it
// is read for all dumps only where an input seems to hold several captures.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "input/dump.hpp"

namespace rankscope::input {

/// A hashed question and its answer, on which all dumps of a capture agree that know it.
using Fact = std::pair<std::uint64_t, std::uint64_t>;

/// What is unknown is 0 or empty.
struct Traits {
  std::vector<Fact> facts{};  ///< the parallel sizes, and the members of its groups
  int worldSize = 0;
  std::vector<StepId> steps{};  ///< ascending
  Level level = Level::Unknown;
  std::string host{};
  DeviceId device = kNoDevice;
  std::uint64_t content = 0;  ///< a hash of its step times, which only a copy shares
  bool isReadable = false;

  void serialize(auto& archive) {
    archive(facts, worldSize, steps, level, host, device, content, isReadable);
  }
};

/// Passes over damage, which is reported when the rank is read.
Traits readTraits(const Dump& dump);

}  // namespace rankscope::input
