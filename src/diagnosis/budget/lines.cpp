#include "diagnosis/budget/lines.hpp"

#include <array>
#include <map>

#include "rankscope/strings.hpp"

namespace rankscope::diagnosis {

double timeIn(const Budget& budget, BudgetPart part, std::string_view detail) {
  double total = 0;
  for (const BudgetLine& line : budget) {
    if (line.part == part && (detail.empty() || line.detail == detail)) total += line.usPerStep;
  }
  return total;
}

std::string_view nameOf(BudgetPart part) {
  constexpr std::array kNames{"compute", "transfer", "bubble", "wait", "idle"};
  return kNames.at(static_cast<std::size_t>(part));
}

std::string_view nameOf(OpportunityKind kind) {
  constexpr std::array kNames{"dispatch", "dataloader", "gc",        "allocator",
                              "compile",  "sync",       "host_call", "microbatches",
                              "overlap",  "placement",  "kernels"};
  return kNames.at(static_cast<std::size_t>(kind));
}

Text labelOf(BudgetPart part) {
  static const std::array kLabels{tr("Compute", "计算"), tr("Transfer", "传输"),
                                  tr("Bubble", "气泡"), tr("Waiting", "等待"), tr("Idle", "空闲")};
  return kLabels.at(static_cast<std::size_t>(part));
}

Text labelOf(const BudgetLine& line) {
  static const std::map<std::string, Text> kLabels{
      {"matmul", tr("matmul", "矩阵乘")},
      {"attention", tr("attention", "注意力")},
      {"vector", tr("vector", "向量")},
      {"aicpu", tr("AI CPU", "AI CPU")},
      {"other", tr("other", "其他")},
      {"tp", tr("tensor parallel", "张量并行")},
      {"dp", tr("data parallel", "数据并行")},
      {"pp", tr("pipeline", "流水线")},
      {"ep", tr("expert parallel", "专家并行")},
      {"cp", tr("context parallel", "上下文并行")},
      {"schedule", tr("pipeline schedule", "流水线调度")},
      {"fault", tr("faults", "故障")},
      {"imbalance", tr("uneven work", "负载不均")},
      {"jitter", tr("jitter", "抖动")},
      {"dispatch", tr("dispatch", "下发")},
      {"sync", tr("synchronisation", "同步")},
      {"dataloader", tr("dataloader", "数据加载")},
      {"gc", tr("garbage collection", "垃圾回收")},
      {"allocator", tr("allocator", "内存分配")},
      {"compile", tr("compilation", "算子编译")},
      {"host_call", tr("other host calls", "其他主机侧调用")},
      {kUnknownDetail, tr("unknown", "未知")}};
  if (const auto found = kLabels.find(line.detail); found != kLabels.end()) return found->second;
  return parseInteger(line.detail) ? tr("groups of {}", "{} 个 rank 的通信域", line.detail)
                                   : Text::verbatim(line.detail);
}

}  // namespace rankscope::diagnosis
