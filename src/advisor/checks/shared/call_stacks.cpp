#include "advisor/checks/shared/call_stacks.hpp"
#include "rankscope/ranking.hpp"

#include <unordered_map>

namespace rankscope::advisor {

std::size_t addStackCounts(Table& table, Cell first, std::span<const Symbol> stacks,
                           std::size_t limit) {
  std::unordered_map<Symbol, std::int64_t> counts;
  std::vector<Symbol> distinct;
  for (const Symbol stack : stacks) {
    if (counts[stack]++ == 0) distinct.push_back(stack);
  }
  keepLargest(distinct, limit, [&](Symbol stack) { return counts[stack]; });
  for (const Symbol stack : distinct) table.add(first, stack, counts[stack]);
  return counts.size();
}

Text stacksListed(const Table& table, std::size_t distinct) {
  if (table.rowCount() >= distinct) return {};
  return tr(" The workbook lists the most frequent call stacks, {} of {}.",
            "工作簿只列出 {1} 个调用栈中最常见的 {0} 个。", table.rowCount(), distinct);
}

void adviseStacks(const RankView& rank, Hit& hit) {
  const bool hasFramework = rank.usesPyTorch() || rank->info.producer == Producer::MindSpore;
  if (!hasFramework || rank.present().has(Part::CallStacks)) return;
  hit.remedies.push_back(tr("To see where in the code this happens, profile with with_stack=True.",
                            "如需定位到代码位置，请设置 with_stack=True 重新采集。"));
}

}  // namespace rankscope::advisor
