// What a dump holds, told without reading its operations or events.
#pragma once

#include <vector>

#include "input/dump.hpp"

namespace rankscope::input {

struct Probe {
  RankInfo info{};           ///< `present` has every part that the dump holds or can compute
  Parts perhaps{};           ///< parts that only reading its trace would confirm
  std::int64_t jobSize = 0;  ///< the ranks that the job has, as far as this one knows

  void serialize(auto& archive) { archive(info, perhaps, jobSize); }
};

/// Reports the files that fail to open, but misses damage further inside. Throws `LimitError` only.
Probe probeRank(const Dump& dump, bool force, std::vector<Notice>& notices);

}  // namespace rankscope::input
