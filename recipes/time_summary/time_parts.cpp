#include "recipes/time_summary/time_parts.hpp"

namespace rankscope::recipes::time_summary {

Columns keyColumns() {
  return {headed("Rank", rankColumn("rank")),
          {"step", ColumnType::Integer, "", "The step; -1 without step marks", "Step"}};
}

Columns timeColumns() {
  const auto time = [](std::string name, const std::string& heading, std::string meaning) {
    return Column{std::move(name), ColumnType::Real, "us", std::move(meaning), heading + "(us)"};
  };
  return {
      time("stepTime", "Step Time", "The step on the host; without step marks, the device's span"),
      time("computation", "Computation", "Covered by kernels"),
      time("communicationNotOverlapComputation", "Communication Not Overlap Computation",
           "Covered by communication ops and no kernel"),
      time("communicationOverlapComputation", "Communication Overlap Computation",
           "Covered by communication ops and kernels"),
      time("communication", "Communication", "Covered by communication ops"),
      time("free", "Free", "Covered by no kernel, communication op or copy"),
      time("communicationWaitStageTime", "Communication Wait Stage Time",
           "Summed over the ops: duration less transmit time"),
      time("communicationTransmitStageTime", "Communication Transmit Stage Time",
           "Summed over the ops: the shortest duration on any rank that took part"),
      time("memory", "Memory", "The summed durations of asynchronous copies"),
      time("memoryNotOverlapComputationCommunication",
           "Memory Not Overlap Computation Communication",
           "Covered by those copies and by no kernel or communication op"),
  };
}

Text describe(const Times& times, bool withSigns) {
  const auto ms = [&](TimePart part) {
    return withSigns ? fmt::format("{:+.1f}", times[part] / 1000)
                     : fmt::format("{:.1f}", times[part] / 1000);
  };
  return tr("step {} ms: computation {}, communication outside it {}, copies {}, free {}",
            "迭代 {} ms：计算 {}，未掩盖的通信 {}，拷贝 {}，空闲 {}", ms(Step), ms(Computation),
            ms(NotOverlapped), ms(UncoveredMemory), ms(Free));
}

}  // namespace rankscope::recipes::time_summary
