// Where the device's time goes: computing, communication that is not hidden, and standing free.
#include <array>
#include <map>
#include "advisor/check.hpp"
#include "diagnosis/verdict.hpp"
#include "rankscope/statistics.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"Overall Summary", "整网耗时分析"};

/// The rows of the summary. Of two that a kernel could belong to, it takes the earlier.
enum Item : std::uint8_t {
  Computing,
  Attention,
  Conv,
  Matmul,
  Vector,
  TensorMove,
  OtherCube,
  Uncovered,
  Wait,
  Transmit,
  Idle,
  Free,
  Copies,
  Unused,
  Total,
  None,
};

constexpr std::array<std::pair<const char*, const char*>, None> kLabels{{
    {"Computing Time", "计算时长"},
    {"    -- Flash Attention", "    -- Flash Attention"},
    {"    -- Conv", "    -- Conv"},
    {"    -- Matmul", "    -- Matmul"},
    {"    -- Vector", "    -- Vector"},
    {"    -- SDMA(Tensor Move)", "    -- SDMA(Tensor Move)"},
    {"    -- Other Cube", "    -- 其它Cube"},
    {"Uncovered Communication Time", "未被掩盖的通信时长"},
    {"    -- Wait", "    -- 等待时长"},
    {"    -- Transmit", "    -- 传输时长"},
    {"    -- Idle", "    -- 通信内空闲时长"},
    {"Free Time", "空闲时长"},
    {"    -- SDMA", "    -- SDMA"},
    {"    -- Free", "    -- 空闲"},
    {"E2E Time", "E2E时长"},
}};

/// Nanoseconds by item; absent where the dump does not tell.
using Breakdown = std::vector<std::optional<double>>;

bool containsAny(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != text.npos; });
}

Item itemOfCall(std::string_view recorded) {
  const std::string name = lowerCase(recorded);
  if (containsAny(name, {"flash_attention", "fusion_attention", "flashattn", "xformers_flash",
                         "efficient_attention", "flash2attn"})) {
    return Attention;
  }
  if (name.starts_with("aten::conv")) return Conv;
  return containsAny(name, {"aten::addmm", "aten::bmm", "aten::mm", "aten::matmul"}) ? Matmul
                                                                                     : None;
}

Item itemOfClass(KernelClass kind) {
  if (kind == KernelClass::Attention) return Attention;
  if (kind == KernelClass::Convolution) return Conv;
  return kind == KernelClass::Matmul || kind == KernelClass::Expert ? Matmul : None;
}

bool isTensorMove(std::string_view recorded) {
  const std::string name = lowerCase(recorded);
  return name.starts_with("aclnninplacecopy") && containsAny(name, {"tensormove"});
}

/// What each framework call, or one around it, says about the kernels that it launches.
std::vector<Item> itemsOfCalls(const RankView& rank) {
  BySymbol ofCall(rank->strings, itemOfCall);
  const std::vector<Row>& callers = rank.callers();
  std::vector<Item> items(callers.size(), None);
  for (std::size_t row = 0; row < items.size(); ++row) {
    const FrameworkCall& call = rank->frameworkCalls[row];
    if (call.kind == FrameworkCallKind::Op) items[row] = ofCall(call.name);
    if (callers[row] != kNoRow) items[row] = std::min(items[row], items[callers[row]]);
  }
  return items;
}

void splitComputing(const RankView& rank, Breakdown& times) {
  BySymbol isMove(rank->strings, isTensorMove);
  const std::vector<Item> ofCalls = itemsOfCalls(rank);
  const Counter cubeTime = rank.counter("aic_total_time");
  const Counter macTime = rank.counter("aic_mac_time");
  std::array<Ns, Uncovered> sums{};
  for (std::size_t row = 0; row < rank->kernels.size(); ++row) {
    const Kernel& kernel = rank->kernels[row];
    if (!rank.time().isOnDevice(kernel) || !rank.computes(kernel)) continue;
    Item item = isMove(kernel.name) ? TensorMove : None;
    if (item == None && kernel.frameworkCall != kNoRow) item = ofCalls[kernel.frameworkCall];
    if (item == None) item = itemOfClass(rank.classOf(kernel));
    if (item == None) item = cubeTime[row] > 0 || macTime[row] > 0 ? OtherCube : Vector;
    sums[item] += kernel.span.length();
  }
  std::copy(sums.begin() + Attention, sums.end(), times.begin() + Attention);
}

/// By the profiler's columns, for a rank whose partners have no dumps. An op's uncovered time is
/// put down first to its transit, then to its wait.
void splitCommunication(const RankView& rank, const IntervalSet& uncovered, Breakdown& times) {
  if (rank->opSummaries.empty()) return;
  Ns transit = 0;
  Ns wait = 0;
  for (const OpSummary& op : rank->opSummaries) {
    const Ns exposed = uncovered.clippedTo({op.start, op.start + nsOfMs(op.elapsedMs)}).length();
    const Ns moving = std::min(exposed, nsOfMs(op.transitMs));
    transit += moving;
    wait += std::min(exposed - moving, nsOfMs(op.waitMs));
  }
  // Ops of different groups may run side by side.
  const Ns total = uncovered.length();
  transit = std::min(transit, total);
  wait = std::min(wait, total - transit);
  times[Transmit] = transit;
  times[Wait] = wait;
  times[Idle] = total - transit - wait;
}

Breakdown breakdownOf(const RankView& rank) {
  const RankTime& time = rank.time();
  const IntervalSet uncovered = time.communication - time.work;
  const IntervalSet busy = time.work | uncovered;
  const IntervalSet free = busy.gaps();
  const auto isSdma = rank.is("SDMA_SQE");
  const auto isPcie = rank.is("PCIE_DMA_SQE");
  std::vector<Interval> copies;
  for (const Task& task : rank->tasks) {
    if (task.role == TaskRole::Other && (isSdma(task.type) || isPcie(task.type)) &&
        time.isOnDevice(task))
      copies.push_back(task.span);
  }
  const IntervalSet copying(std::move(copies));

  Breakdown times(None);
  times[Computing] = time.work.length();
  times[Uncovered] = uncovered.length();
  times[Free] = free.length();
  times[Copies] = (free & copying).length();
  times[Unused] = (free - copying).length();
  times[Total] = busy.extent().length();
  splitComputing(rank, times);
  splitCommunication(rank, uncovered, times);
  return times;
}

/// A rank's time in ops that were matched across ranks, in ns over all steps.
struct Matched {
  double wait = 0;  ///< that held the rank up
  double transfer = 0;

  /// Replaces the profiler's split, which often files a long wait as idle time.
  void split(Breakdown& times) const {
    const double uncovered = times[Uncovered].value_or(0);
    const double waiting = std::min(uncovered, wait);
    const double moving = std::min(uncovered - waiting, transfer);
    times[Wait] = waiting;
    times[Transmit] = moving;
    times[Idle] = uncovered - waiting - moving;
  }
};

/// By rank.
std::map<int, Matched> matchedTimes(const diagnosis::Diagnosis& diagnosis) {
  std::map<int, Matched> times;
  for (const auto& [step, report] : diagnosis.steps) {
    for (const diagnosis::RankMeasure& measure : report.ranks)
      times[measure.rank].wait += measure.waitingSuffered;
    for (const diagnosis::GroupStep& group : report.traffic) {
      for (const diagnosis::MemberStep& member : group.members)
        times[member.rank].transfer += static_cast<double>(member.transfer);
    }
  }
  return times;
}

/// Of the ranks; an item that one of them lacks is absent.
Breakdown meanOf(const JobView& job) {
  const std::span<const Message> summaries = job.summaries();
  std::map<int, Matched> matched = matchedTimes(diagnosis::diagnosisOf(job.cluster()));
  Breakdown mean(None, 0.0);
  for (const Message& message : summaries) {
    auto times = message.as<Breakdown>();
    if (const Matched& own = matched[message.rank]; own.transfer > 0) own.split(times);
    for (std::size_t item = 0; item < None; ++item) {
      const std::optional<double> sum = mean[item];
      const std::optional<double> time = times[item];
      mean[item] = sum && time ? std::optional(*sum + *time / summaries.size()) : std::nullopt;
    }
  }
  return mean;
}

class TimeBreakdown final : public Check {
 public:
  Bytes summarize(const RankView& rank) const override { return pack(breakdownOf(rank)); }

  void conclude(JobView& job) const override {
    const Breakdown times = meanOf(job);
    const auto ms = [&](std::size_t item) { return msFromNs(times[item].value_or(0)); };
    Evidence evidence =
        sheetOf(kTitle, {{"Performance Index"}, realColumn("Duration(ms)"), {"Duration Ratio"}});
    Table chinese = evidence.rows;
    for (std::size_t item = 0; item < None; ++item) {
      if (!times[item]) continue;
      const std::string share = fmt::format("{:.2f}%", 100 * ratio(ms(item), ms(Total)));
      evidence.rows.add(kLabels[item].first, roundTo(ms(item), 3), share);
      chinese.add(kLabels[item].second, roundTo(ms(item), 3), share);
    }
    evidence.chineseRows = std::move(chinese);
    const std::size_t ranks = job.summaries().size();
    const Text whose = ranks == 1 ? tr("On rank {}", "Rank {} 上", job.summaries()[0].rank)
                                  : tr("On average over {} ranks", "{} 个 rank 平均而言", ranks);
    job.show(
        tr("{}, the capture lasts {:.3f} ms: {:.3f} ms computing, {:.3f} ms of communication "
           "that compute does not cover, and {:.3f} ms free.",
           "{}，采集时长 {:.3f} ms：计算 {:.3f} ms，未被计算掩盖的通信 {:.3f} ms，空闲 {:.3f} ms。",
           whose, ms(Total), ms(Computing), ms(Uncovered), ms(Free)),
        std::move(evidence));
  }
};

const CheckRegistration<TimeBreakdown> registration({
    .name = kBreakdown,
    .dimension = Dimension::Overall,
    .title = kTitle,
    .needs = Part::Kernels,
    .wants = Part::KernelCounters | Part::OpSummaries | Part::Tasks | Part::FrameworkCalls,
});

}  // namespace
}  // namespace rankscope::advisor
