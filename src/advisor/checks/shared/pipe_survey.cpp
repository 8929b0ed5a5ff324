#include "advisor/checks/shared/pipe_survey.hpp"
#include <array>

#include "advisor/subjects.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/statistics.hpp"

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
    groups[place].exposed += rank.exposed(kernel);
  }
  return groups;
}

GroupSheet::GroupSheet(const Text& title)
    : evidence_(sheetOf(title, {{"Type"},
                                {"Description"},
                                {"op name"},
                                {"input shapes"},
                                {"data types"},
                                integerColumn("calls"),
                                realColumn("total time(us)"),
                                realColumn("at stake(us)"),
                                {"busiest pipe"},
                                realColumn("busy(%)")})) {
  evidence_.chineseRows = evidence_.rows;
}

void GroupSheet::add(const KernelGroup& group, const Text& type, const Text& description,
                     double stakeNs, const Pipe* busiest) {
  const Kernel& kernel = *group.first;
  const auto addTo = [&](Table& rows, Language language) {
    rows.add(type.in(language), description.in(language), kernel.name, kernel.inputs.shapes,
             kernel.inputs.dataTypes, group.rows.size(), usFromNs(group.time),
             std::round(stakeNs) / 1000, busiest == nullptr ? Cell() : Cell(busiest->name),
             busiest == nullptr ? Cell() : Cell(roundTo(100 * busiest->busy, 2)));
  };
  addTo(evidence_.rows, Language::English);
  if (evidence_.chineseRows) addTo(*evidence_.chineseRows, Language::Chinese);
}

void PipeSurvey::add(const KernelGroup& group, std::span<const Pipe> pipes,
                     const Text& misalignment) {
  const Pipe busiest = std::ranges::max(pipes, {}, &Pipe::busy);
  const double recoverable = rules_.recoverable * group.exposed;
  if (!misalignment.empty())
    return entries_.push_back({&group, Unaligned, misalignment, recoverable, busiest});
  if (busiest.busy <= 0) return;
  std::string limits;
  double headroom = 0;
  double used = 0;
  for (const Pipe& pipe : pipes) {
    if (pipe.busy >= pipe.boundAt) appendItem(limits, pipe.name, "_and_");
    headroom = std::max(headroom, pipe.boundAt - pipe.busy);
    used = std::max(used, pipe.busy >= pipe.boundAt ? 1 : pipe.busy / pipe.boundAt);
  }
  if (limits.empty()) {
    entries_.push_back({&group, HasHeadroom,
                        tr("headroom {:.2f}%", "优化空间 {:.2f}%", 100 * headroom),
                        recoverable * (1 - used), busiest});
  } else {
    entries_.push_back({&group, Bound, tr("bound by {}", "瓶颈为 {}", limits), 0, busiest});
  }
}

std::size_t PipeSurvey::count(State state) const {
  return std::ranges::count(entries_, state, &Entry::state);
}

Evidence PipeSurvey::list(const Text& title) {
  const std::array names{tr("unaligned", "未对齐"), tr("bound", "已达瓶颈"),
                         tr("has headroom", "有优化空间")};
  keepLargest(entries_, entries_.size(), [](const Entry& entry) { return entry.group->time; });
  std::array<std::size_t, names.size()> listed{};
  GroupSheet sheet(title);
  for (const auto& [group, state, detail, stakeNs, busiest] : entries_) {
    if (listed.at(state)++ >= rules_.listed) continue;
    sheet.add(*group, names.at(state), detail, stakeNs, busiest.busy > 0 ? &busiest : nullptr);
  }
  return std::move(sheet).take();
}

std::optional<Hit> PipeSurvey::finish(const Text& title, const Text& family,
                                      const Text& howToAlign) && {
  if (entries_.empty()) return std::nullopt;
  Hit hit{.examined = rank_.deviceTime(), .evidence = {list(title)}};
  for (const Entry& entry : entries_) {
    for (const Row row : entry.group->rows) hit.found.add(rank_->kernels[row]);
    hit.stakeNs += entry.stakeNs;
  }
  const Entry& worst = *std::ranges::max_element(entries_, {}, &Entry::stakeNs);
  hit.signOf = {kernelSubject(worst.group->first->typeOrName().view())};
  hit.problem = tr(
      "{} takes {:.3f} ms in {}: {}. All {} kernels examined take {:.3f} ms; by name and shapes, "
      "{} unaligned, {} bound by a pipe, {} with headroom. The evidence lists the {} longest of "
      "each.",
      "{} 耗时 {:.3f} ms（调用 {} 次）：{}。所检查的{}算子共耗时 {:.3f} ms，按名称和 shape 分组后，"
      "{} 组未对齐，{} 组受某条流水线限制，{} 组有优化空间；明细列出每类中耗时最长的 {} 组。",
      nameAndShapes(*worst.group->first), msFromNs(worst.group->time),
      counted(std::ssize(worst.group->rows), "call"), worst.detail, family,
      msFromNs(hit.found.time), count(Unaligned), count(Bound), count(HasHeadroom), rules_.listed);
  if (count(Unaligned) > 0) hit.remedies.push_back(howToAlign);
  if (count(HasHeadroom) > 0) {
    hit.remedies.push_back(
        tr("Give kernels with headroom more work per call, by merging small tensors or fusing them "
           "with their neighbours, or have their tiling tuned.",
           "对有优化空间的算子，请合并小张量或与相邻算子融合以增大单次计算量，或调优其 tiling。"));
  }
  if (hit.remedies.empty()) {
    hit.remedies.push_back(
        tr("A bound kernel gets faster only with less work for that pipe: fewer bytes for mte2, "
           "mte3 and fixpipe, fewer operations or a narrower type for mac and vec.",
           "已达瓶颈的算子只能通过减少该流水线的工作量来加速：mte2、mte3、fixpipe "
           "需减少搬运量，mac、vec 需减少计算量或改用更窄的数据类型。"));
  }
  return hit;
}

}  // namespace rankscope::advisor
