// Where the device's time goes: computing, communication that is not hidden, and standing free.
#include <array>
#include <map>
#include "advisor/check.hpp"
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

/// `Computing` stands for kernels that have no row of their own.
Item itemOfType(std::string_view recorded) {
  const std::string type = lowerCase(recorded);
  if (containsAny(type, {"pagedattention"})) return Computing;
  if (containsAny(type, {"flashattention", "fusedinferattention"})) return Attention;
  if (type.starts_with("conv")) return Conv;
  return containsAny(type, {"matmul"}) ? Matmul : None;
}

Item itemOfName(std::string_view recorded) {
  const std::string name = lowerCase(recorded);
  if (name == "allgathermatmul" || name == "matmulreducescatter" || name == "matmulallreduce") {
    return Computing;
  }
  return name.starts_with("aclnninplacecopy") && containsAny(name, {"tensormove"}) ? TensorMove
                                                                                   : None;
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

/// A rank with several devices is represented by the one whose kernels take longest.
DeviceId busiestDevice(const RankView& rank) {
  std::map<DeviceId, Ns> times;
  for (const Kernel& kernel : rank->kernels) times[kernel.device] += kernel.span.length();
  return std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first;
}

bool isShown(DeviceId shown, const DeviceEvent& event) {
  return event.device == shown || event.device == kNoDevice || shown == kNoDevice;
}

template <typename Event, typename Selects>
IntervalSet timeOf(DeviceId shown, const std::vector<Event>& events, Selects selects) {
  std::vector<Interval> spans;
  for (const Event& event : events) {
    if (isShown(shown, event) && selects(event)) spans.push_back(event.span);
  }
  return IntervalSet(std::move(spans));
}

void splitComputing(const RankView& rank, DeviceId shown, Breakdown& times) {
  BySymbol ofName(rank->strings, itemOfName);
  BySymbol ofType(rank->strings, itemOfType);
  const std::vector<Item> ofCalls = itemsOfCalls(rank);
  const Counter cubeTime = rank.counter("aic_total_time");
  const Counter macTime = rank.counter("aic_mac_time");
  std::array<Ns, Uncovered> sums{};
  for (std::size_t row = 0; row < rank->kernels.size(); ++row) {
    const Kernel& kernel = rank->kernels[row];
    if (!isShown(shown, kernel) || ofType(kernel.type) == Computing) continue;
    Item item = ofName(kernel.name);
    if (item == None && kernel.frameworkCall != kNoRow) item = ofCalls[kernel.frameworkCall];
    if (item == None) item = ofType(kernel.type);
    if (item == None) item = cubeTime[row] > 0 || macTime[row] > 0 ? OtherCube : Vector;
    sums[item] += kernel.span.length();
  }
  std::copy(sums.begin() + Attention, sums.end(), times.begin() + Attention);
}

/// An op's uncovered time is put down first to its transit, then to its wait.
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
  const DeviceId shown = busiestDevice(rank);
  const auto all = [](const auto& /*event*/) { return true; };
  const IntervalSet computing = timeOf(shown, rank->kernels, all);
  const IntervalSet uncovered = timeOf(shown, rank->commOps, all) - computing;
  const IntervalSet busy = computing | uncovered;
  const IntervalSet free = busy.gaps();
  const IntervalSet copying =
      timeOf(shown, rank->tasks,
             [sdma = rank.is("SDMA_SQE"), pcie = rank.is("PCIE_DMA_SQE")](const Task& t) {
               return t.role == TaskRole::Other && (sdma(t.type) || pcie(t.type));
             });

  Breakdown times(None);
  times[Computing] = computing.length();
  times[Uncovered] = uncovered.length();
  times[Free] = free.length();
  times[Copies] = (free & copying).length();
  times[Unused] = (free - copying).length();
  times[Total] = busy.extent().length();
  splitComputing(rank, shown, times);
  splitCommunication(rank, uncovered, times);
  return times;
}

/// Of the ranks; an item that one of them lacks is absent.
Breakdown meanOf(std::span<const Message> summaries) {
  Breakdown mean(None, 0.0);
  for (const Message& message : summaries) {
    const auto times = message.as<Breakdown>();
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
    const Breakdown times = meanOf(job.summaries());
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
    .name = "time_breakdown",
    .dimension = Dimension::Overall,
    .title = kTitle,
    .needs = Part::Kernels,
    .wants = Part::KernelCounters | Part::OpSummaries | Part::Tasks | Part::FrameworkCalls,
});

}  // namespace
}  // namespace rankscope::advisor
