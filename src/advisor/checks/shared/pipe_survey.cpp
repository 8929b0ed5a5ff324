#include "advisor/checks/shared/pipe_survey.hpp"
#include "rankscope/ranking.hpp"

namespace rankscope::advisor {

double KernelGroup::mean(const Counter& counter) const {
  double sum = 0;
  for (const Row row : rows) sum += counter[row];
  return sum / rows.size();
}

std::vector<KernelGroup> groupKernels(const RankView& rank,
                                      const std::function<bool(const Kernel&)>& selects) {
  constexpr auto hasShapes = [](const Kernel& k) { return k.inputs.shapes && k.outputs.shapes; };
  rank.requireOfKernels(hasShapes, tr("shapes", " shape"));
  const std::vector<std::uint32_t>& signatures = rank.signatures();
  std::vector<Row> places(signatures.size(), kNoRow);
  std::vector<KernelGroup> groups;
  for (Row row = 0; row < std::ssize(signatures); ++row) {
    const Kernel& kernel = rank->kernels[row];
    if (!hasShapes(kernel) || !selects(kernel)) continue;
    Row& place = places[signatures[row]];
    if (place == kNoRow) {
      place = static_cast<Row>(groups.size());
      groups.push_back({&kernel});
    }
    groups[place].rows.push_back(row);
    groups[place].time += kernel.span.length();
  }
  return groups;
}

void PipeSurvey::count(const KernelGroup& group, double wastedShare) {
  for (const Row row : group.rows) hit_.found.add(rank_->kernels[row]);
  hit_.stakeNs += rules_.recoverable * wastedShare * group.time;
}

void PipeSurvey::addUnaligned(const KernelGroup& group, const Text& why) {
  count(group, 1);
  unaligned_.push_back({&group, static_cast<double>(group.time), why});
}

void PipeSurvey::addAligned(const KernelGroup& group, std::span<const Pipe> pipes) {
  if (std::ranges::all_of(pipes, [](const Pipe& pipe) { return pipe.busy <= 0; })) return;
  std::string limits;
  double headroom = 0;
  double used = 0;
  for (const Pipe& pipe : pipes) {
    if (pipe.busy >= pipe.boundAt) appendItem(limits, pipe.name, "_and_");
    headroom = std::max(headroom, pipe.boundAt - pipe.busy);
    used = std::max(used, pipe.busy >= pipe.boundAt ? 1 : pipe.busy / pipe.boundAt);
  }
  count(group, 1 - used);
  if (limits.empty()) {
    withHeadroom_.push_back(
        {&group, headroom, tr("headroom {:.2f}%", "优化空间 {:.2f}%", 100 * headroom)});
  } else {
    bound_.push_back(
        {&group, static_cast<double>(group.time), tr("bound by {}", "瓶颈为 {}", limits)});
  }
}

void PipeSurvey::list(std::vector<Entry>& entries, const Text& heading, Evidence& evidence) const {
  keepLargest(entries, rules_.listed, &Entry::size);
  for (const auto& [group, size, detail] : entries) {
    const Kernel& kernel = *group->first;
    const Text line = tr("{}, shapes {}, types {}: {}; {}, {:.3f} ms",
                         "{}，shape {}，类型 {}：{}；调用 {} 次，共 {:.3f} ms", kernel.name.view(),
                         kernel.inputs.shapes.view(), kernel.inputs.dataTypes.viewOr("N/A"), detail,
                         counted(group->rows.size(), "call"), msFromNs(group->time));
    evidence.rows.add(heading.en, line.en);
    if (evidence.chineseRows) evidence.chineseRows->add(heading.cn, line.cn);
  }
}

std::optional<Hit> PipeSurvey::finish(const Text& title, const Text& family,
                                      const Text& howToAlign) && {
  if (hit_.found.count == 0) return std::nullopt;
  hit_.examined = rank_.deviceTime();
  hit_.problem =
      tr("The {} kernels examined take {:.3f} ms. Grouped by name and shapes: {} unaligned, {} "
         "bound by a pipe, {} with headroom. The evidence lists up to {} of each.",
         "所检查的{}算子共耗时 {:.3f} ms。按名称和 shape 分组后，{} 组 shape 未对齐，{} "
         "组受某条流水线限制，{} 组没有用满任何流水线。明细中每类最多列出 {} 组。",
         family, msFromNs(hit_.found.time), unaligned_.size(), bound_.size(), withHeadroom_.size(),
         rules_.listed);
  if (!unaligned_.empty()) hit_.remedies.push_back(howToAlign);
  if (!withHeadroom_.empty()) {
    hit_.remedies.push_back(
        tr("Give kernels with headroom more work per call, by merging small tensors or fusing them "
           "with their neighbours, or have their tiling tuned.",
           "对有优化空间的算子，请合并小张量或与相邻算子融合以增大单次计算量，或调优其 tiling。"));
  }
  if (!bound_.empty()) {
    hit_.remedies.push_back(
        tr("A bound kernel gets faster only with less work for that pipe: fewer bytes for mte2, "
           "mte3 and fixpipe, fewer operations or a narrower type for mac and vec.",
           "已达瓶颈的算子只能通过减少该流水线的工作量来加速：mte2、mte3、fixpipe "
           "需减少搬运量，mac、vec 需减少计算量或改用更窄的数据类型。"));
  }
  Evidence& evidence = hit_.evidence.emplace_back(sheetOf(title, {{"Type"}, {"Description"}}));
  evidence.chineseRows = evidence.rows;
  list(withHeadroom_, tr("has headroom", "有优化空间"), evidence);
  list(bound_, tr("bound", "已达瓶颈"), evidence);
  list(unaligned_, tr("unaligned", "未对齐"), evidence);
  return std::move(hit_);
}

}  // namespace rankscope::advisor
