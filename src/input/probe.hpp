// What a dump holds, told without reading its operations or events.
#pragma once

#include <vector>

#include "input/dump.hpp"

namespace rankscope::input {

struct Probe {
  RankInfo info{};    ///< `present` has every part that the dump holds or can compute
  Parts perhaps{};    ///< parts that only reading its trace would confirm
  int worldSize = 0;  ///< the job's number of ranks; 0 if not recorded

  void serialize(auto& archive) { archive(info, perhaps, worldSize); }
};

/// Reports the files that fail to open, but misses damage further inside. Throws `LimitError` only.
Probe probeRank(const Dump& dump, bool force, std::vector<Notice>& notices);

}  // namespace rankscope::input
