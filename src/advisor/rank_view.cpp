#include "advisor/rank_view.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <array>

#include "advisor/check.hpp"
#include "advisor/lacking.hpp"
#include "model/symbols_hash.hpp"
#include "rankscope/nesting.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

Ns summedLength(const auto& events) {
  Ns sum = 0;
  for (const auto& event : events) sum += event.span.length();
  return sum;
}

}  // namespace

RankView::RankView(const RankProfile& rank, const Versions& chosen, std::size_t evidenceRows)
    : rank_(rank), present_(rank.filledParts()), versions_(chosen), evidenceRows_(evidenceRows) {
  if (!versions_.cann) versions_.cann = Version::parse(rank.info.cannVersion);
  if (!versions_.torch) versions_.torch = Version::parse(rank.info.frameworkVersion);
}

Counter RankView::neededCounter(std::string_view name) const {
  if (const Counter found = counter(name)) return found;
  throw Inapplicable(tr("the dump has no counter {}", "数据中没有计数器 {}", name),
                     settingIfOff(Part::KernelCounters, rank_));
}

void RankView::requireOfKernels(bool (*has)(const Kernel&), const Text& what) const {
  if (std::ranges::any_of(rank_.kernels, has)) return;
  const Text absence = tr("the kernels have no {}", "算子没有记录{}", what);
  if (rank_.info.level >= Level::Level1) {
    throw Inapplicable(absence, tr("a newer CANN may record it", "较新的 CANN 可能会记录该信息"));
  }
  throw Inapplicable(absence, settingIfOff(Part::OpSummaries, rank_));
}

double RankView::stepNs() const {
  const std::vector<StepTime> times = rank_.mainStepTimes();
  double onDevice = 0;
  for (const StepTime& time : times) onDevice += 1000 * time.span();
  onDevice /= std::max<double>(1, times.size());
  const double onHost =
      summedLength(rank_.stepWindows) / std::max<double>(1, rank_.stepWindows.size());
  if (onDevice > 0 || onHost > 0) return std::max(onDevice, onHost);
  return rank_.busyTime().extent().length() / std::max<double>(1, rank_.info.steps.size());
}

Ns RankView::deviceTime() const {
  if (deviceTime_) return *deviceTime_;
  Ns sum = summedLength(rank_.commOps);
  for (const Kernel& kernel : rank_.kernels)
    sum += classOf(kernel) == KernelClass::Twin ? 0 : kernel.span.length();
  return deviceTime_.emplace(sum);
}

const RankTime& RankView::time() const {
  if (!time_) return time_.emplace(rank_);
  return *time_;
}

bool RankView::suits(const Text& remedy) const {
  return usesPyTorch() || !containsIgnoringCase(remedy.en, "torch");
}

Ns RankView::exposed(const Kernel& kernel) const {
  if (!time().isOnDevice(kernel)) return 0;
  if (!sideBySide_) {
    std::vector<Interval> shared;
    Ns reached = std::numeric_limits<Ns>::min();
    for (const Kernel& each : rank_.kernels) {
      if (!computes(each) || !time().isOnDevice(each)) continue;
      if (each.span.start < reached)
        shared.push_back({each.span.start, std::min(reached, each.span.end)});
      reached = std::max(reached, each.span.end);
    }
    sideBySide_.emplace(std::move(shared));
  }
  return kernel.span.length() - sideBySide_->clippedTo(kernel.span).length();
}

Ns RankView::uncovered(Interval transfer) const {
  return transfer.length() - time().work.clippedTo(transfer).length();
}

Ns RankView::uncovered(const OpSummary& op, const OpTransfer& transfer) const {
  const Ns end = op.start + nsOfMs(op.elapsedMs);
  return uncovered({end - nsOfMs(transfer.timeMs), end});
}

double RankView::idleDuring(std::vector<Interval> spans) const {
  return (IntervalSet(std::move(spans)) - time().work - time().communication).length();
}

const std::vector<Row>& RankView::callers() const {
  if (!callers_) return callers_.emplace(nestEvents(rank_.frameworkCalls).parents);
  return *callers_;
}

Symbol RankView::stackOf(Row call) const {
  if (!present_.has(Part::CallStacks)) return {};
  for (; call != kNoRow; call = callers()[call]) {
    if (const Symbol stack = rank_.frameworkCalls[call].stack) return stack;
  }
  return {};
}

const std::vector<std::uint32_t>& RankView::signatures() const {
  if (signatures_.size() == rank_.kernels.size()) return signatures_;
  tsl::robin_map<std::array<Symbol, 3>, std::uint32_t, SymbolsHash> numbers;
  signatures_.reserve(rank_.kernels.size());
  for (const Kernel& kernel : rank_.kernels) {
    const std::array signature{kernel.name, kernel.inputs.shapes, kernel.outputs.shapes};
    signatures_.push_back(numbers.try_emplace(signature, numbers.size()).first->second);
  }
  return signatures_;
}

const OpTransfer* RankView::transfer(const OpSummary& op, Transport transport) const {
  const std::span<const OpTransfer> transfers = rank_.transfersOf(op);
  const auto found = std::ranges::find(transfers, transport, &OpTransfer::transport);
  return found != transfers.end() && found->sizeMb > 0 ? &*found : nullptr;
}

}  // namespace rankscope::advisor
