#include "advisor/advice.hpp"

#include <algorithm>

namespace rankscope::advisor {

Text nameOf(Dimension dimension) {
  switch (dimension) {
    case Dimension::Overall:
      return {"overall", "整体"};
    case Dimension::Memory:
      return {"memory", "内存"};
    case Dimension::Communication:
      return {"communication", "通信"};
    case Dimension::Computation:
      return {"computation", "计算"};
    case Dimension::Schedule:
      return {"schedule", "调度"};
    case Dimension::Dataloader:
      break;
  }
  return {"dataloader", "数据加载"};
}

Text nameOf(Priority priority) {
  if (priority == Priority::High) return {"high", "高"};
  return priority == Priority::Medium ? Text{"medium", "中"} : Text{"low", "低"};
}

Text nameOf(CheckState state) {
  if (state == CheckState::Fired) return {"fired", "发现问题"};
  if (state == CheckState::Partial) return {"partial", "仅检查了部分 rank"};
  return state == CheckState::Clean ? Text{"clean", "未发现问题"} : Text{"skipped", "已跳过"};
}

std::size_t Report::checksRun() const {
  return std::ranges::count_if(checks, [](const CheckStatus& check) {
    return check.state != CheckState::Skipped && check.name != kBreakdown;
  });
}

}  // namespace rankscope::advisor
