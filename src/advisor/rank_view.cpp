#include "advisor/rank_view.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <array>

#include "advisor/check.hpp"
#include "model/symbols_hash.hpp"
#include "rankscope/nesting.hpp"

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
                     settingFor(Part::KernelCounters));
}

void RankView::requireOfKernels(bool (*has)(const Kernel&), const Text& what) const {
  if (std::ranges::any_of(rank_.kernels, has)) return;
  throw Inapplicable(tr("the kernels have no {}", "算子没有记录{}", what),
                     tr("profile at ProfilerLevel.Level1 or above, with a recent CANN",
                        "请使用较新的 CANN，并以 ProfilerLevel.Level1 或更高级别采集"));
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
  Ns sum = summedLength(rank_.commOps);
  for (const Kernel& kernel : rank_.kernels)
    sum += classOf(kernel) == KernelClass::Twin ? 0 : kernel.span.length();
  return sum;
}

const RankTime& RankView::time() const {
  if (!time_) return time_.emplace(rank_);
  return *time_;
}

double RankView::exposed(std::vector<Interval> spans) const {
  return (IntervalSet(std::move(spans)) - time().work).length();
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
