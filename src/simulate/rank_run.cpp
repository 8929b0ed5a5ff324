#include "simulate/rank_run.hpp"

#include <algorithm>
#include <utility>

namespace rankscope::simulation {
namespace {

// What it costs to issue them, as multiples of `Scenario::dispatchUs`.
constexpr double kKernelCall = 1;
constexpr double kCommunicationCall = 3.5;

// In nanoseconds.
constexpr double kReadBatch = 450'000;
constexpr double kBetweenSteps = 600'000;
constexpr Ns kScopeCall = 2'000;
constexpr Ns kWakeUp = 15'000;
constexpr Ns kLaunchLatency = 6'000;
constexpr Ns kBetweenTasks = 1'500;
constexpr double kHostNoise = 0.15;

constexpr double kShortPauseChance = 0.25;

// The heavy tails: their mean excess and their cap. In the real qwen3-4rank dump one kernel in a
// hundred takes 1.4 times the median of its like, and the longest launch 47 times the mean; and
// no gap between two kernels is longer than 2.6 ms.
constexpr double kKernelTail = 0.25;
constexpr double kLongestKernelTail = 2;
constexpr double kHostTail = 6;
constexpr double kLongestHostTail = 50;
constexpr double kLongestHostDelay = 3e6;

/// Members leave an op microseconds apart if it is small, and up to 3 ms apart if it is large.
Ns exitDelay(std::span<const Transfer> transfers, double draw) {
  constexpr double kLeast = 4'000;
  constexpr double kSmallOp = 25'000;
  constexpr double kPerByte = 0.006;
  constexpr double kMost = 3e6;
  std::int64_t bytes = 0;
  for (const Transfer& transfer : transfers)
    bytes = std::max(bytes, transfer.bytes * transfer.rounds);
  return static_cast<Ns>(kLeast + draw * draw * std::min(kSmallOp + kPerByte * bytes, kMost));
}

}  // namespace

RankRun::RankRun(const Job& job, const Faults& faults, int rank, Timeline* timeline)
    : job_(job),
      faults_(faults),
      timeline_(timeline),
      clock_(job.clockOf(rank)),
      deviceSlowness_(job.deviceSlowness(rank)),
      hostSlowness_(job.hostSlowness(rank)),
      place_{.rank = rank},
      noise_(job.noise(Source::Start, rank)),
      tails_(job.noise(Source::Tail, rank)),
      host_(static_cast<Ns>(noise_.between(0, kBetweenSteps))) {
  if (job.scenario().lateRank == rank) host_ += nsFromMs(job.scenario().lateMs);
  beginStep();
}

const Arrival* RankRun::advance() {
  const std::vector<Instruction>& instructions = job_.instructionsOf(place_.rank);
  while (place_.step < job_.steps()) {
    const Action& action = instructions[place_.position].action;
    collectGarbage();
    current_ = {.place = place_};
    stall();
    std::visit([this](const auto& what) { perform(what); }, action);
    if (std::holds_alternative<Communicate>(action) || std::holds_alternative<HostBarrier>(action))
      return &arrival_;
    record();
  }
  return nullptr;
}

void RankRun::complete(std::span<const Interval> meetings) {
  constexpr double kBarrierRelease = 200'000;
  if (arrival_.op != nullptr) {
    leaveOp(meetings);
  } else {
    current_.call.end = host_ =
        meetings.front().end + static_cast<Ns>(kBarrierRelease * noise_.between(0.5, 1.5));
  }
  record();
}

void RankRun::leaveOp(std::span<const Interval> meetings) {
  const Communicate& op = *arrival_.op;
  Ns meshTime = 0;
  for (const Transfer& transfer : arrival_.transfers) {
    if (!transfer.remote) meshTime = std::max(meshTime, transfer.duration);
  }
  Ns end = 0;
  for (std::size_t i = 0; i < arrival_.transfers.size(); ++i) {
    Transfer& transfer = arrival_.transfers[i];
    const Interval meeting = meetings[op.legs.empty() ? 0 : i];
    transfer.start = meeting.start + (transfer.remote && op.legs.empty() ? meshTime : 0);
    if (!transfer.driven) transfer.duration = meeting.length();
    end = std::max(end, meeting.end);
  }
  end += exitDelay(arrival_.transfers, noise_.uniform()) + std::exchange(workAfterOp_, 0);
  streams_.at(static_cast<std::size_t>(op.role)) = end;
  if (!op.overlapped) compute_ = end;
  if (op.overlapped && op.kind == OpKind::AllGather) prefetched_ = end;
  if (op.overlapped && job_.scenario().contention > 0)
    transfersInFlight_.push_back(meetings.front());
  occupyDevice({current_.device.start, end});
  if (timeline_ != nullptr) current_.transfers = arrival_.transfers;
}

void RankRun::beginStep() {
  noise_ = job_.noise(Source::Step, place_.rank, place_.step);
  health_ = faults_.healthOf(place_.rank, place_.step);
  hostJitter_ = job_.hostJitter(place_.rank, place_.step);
  if (const double warmUpMs = job_.scenario().warmUpMs; place_.step == 0 && warmUpMs > 0) {
    const double share = job_.noise(Source::Stall, place_.rank).between(0.3, 1);
    addStalls(job_, place_.rank, 0, StallKind::PoolGrowth, nsFromMs(warmUpMs * share),
              health_.stalls);
  }
  if (place_.step > 0 && place_.step == job_.firstSteadyStep()) {
    steadySince_ = host_;
    idle_ = 0;
  }
  const std::size_t length = job_.instructionsOf(place_.rank).size();
  const bool pauses = noise_.chance(kShortPauseChance);
  const auto shortPause =
      static_cast<Ns>(noise_.between(0.1, 1) * (job_.scenario().shortGcMs * 1e6));
  pauses_[0] = {noise_.below(length), pauses ? shortPause : 0};
  pauses_[1] = {noise_.below(length), health_.gcPause};
  lateBatches_ = 1 + job_.noise(Source::Fault, place_.rank).below(job_.scenario().microbatches);
  batchesRead_ = 0;
  if (timeline_ != nullptr) {
    timeline_->steps.push_back(
        {.span = {.start = clock_.at(host_)}, .megahertz = health_.megahertz});
    timeline_->steps.back().executed.reserve(length);
  }
  host_ += static_cast<Ns>(kBetweenSteps * hostSlowness_ * noise_.around1(kHostNoise));
}

void RankRun::endStep() {
  host_ += kWakeUp;
  if (timeline_ != nullptr) timeline_->steps.back().span.end = clock_.at(host_);
  host_ += kWakeUp;
  place_.position = 0;
  if (++place_.step < job_.steps()) beginStep();
}

void RankRun::collectGarbage() {
  for (const Pause& pause : pauses_) {
    if (pause.position != place_.position || pause.length == 0) continue;
    const Interval span{host_, host_ + pause.length};
    host_ = span.end;
    if (timeline_ != nullptr) timeline_->steps.back().gcPauses.push_back(clock_.at(span));
  }
}

void RankRun::stall() {
  for (const Stall& stall : health_.stalls) {
    if (stall.position != place_.position) continue;
    if (stall.kind == StallKind::Compile) {
      current_.compiling.end += stall.length;
      continue;
    }
    const Ns began = host_ + kScopeCall;
    const Ns drained = stall.kind == StallKind::PoolGrowth ? began : drain(began);
    host_ = drained + stall.length;
    if (timeline_ == nullptr) continue;
    timeline_->steps.back().stalls.push_back(
        {place_, stall.kind, clock_.at({began, drained}), clock_.at({drained, host_})});
  }
}

/// When a host that waits for the device `from` then on runs again.
Ns RankRun::drain(Ns from) {
  perform(AwaitCommunication{});
  return std::max({from, launcher_, compute_}) + kWakeUp;
}

/// A neighbour takes the CPU in bursts, which cover about a third of the calls.
double RankRun::hostDisturbance(double costNs) {
  constexpr int kCallsOfBurst = 8;
  constexpr double kBurstChance = 0.35;
  const bool inBurst =
      health_.burstFactor > 1 &&
      job_.noise(Source::Burst, place_.rank, place_.step, place_.position / kCallsOfBurst)
          .chance(kBurstChance);
  const double longest = std::min(kLongestHostTail, 1 + kLongestHostDelay / costNs);
  return hostJitter_ * tails_.heavyTail(job_.scenario().tail, kHostTail, longest) *
         (inBurst ? health_.burstFactor : 1);
}

/// A third of a call's cost is Python code before the op; launching costs half as much again.
void RankRun::dispatch(double calls) {
  const double costNs = calls * job_.scenario().dispatchUs * 1000;
  const auto cost = static_cast<Ns>(costNs * hostSlowness_ * health_.dispatchFactor *
                                    noise_.around1(kHostNoise) * hostDisturbance(costNs));
  current_.call = {host_ + cost / 3, host_ + cost};
  host_ = current_.call.end;
  const Ns taken = std::max(host_, launcher_ + kBetweenTasks);
  current_.compiling = {taken, taken + current_.compiling.length()};
  current_.dequeue.start = current_.compiling.end;
  current_.dequeue.end = launcher_ = current_.dequeue.start + cost / 2;
}

Ns RankRun::nextKernelStart() const {
  return std::max(compute_ + kBetweenTasks, launcher_ + kLaunchLatency);
}

/// The factor on a kernel that shares the memory's bandwidth with a transfer.
double RankRun::contention(const KernelSpec& spec) {
  constexpr double kOnCube = 0.25;
  const Ns start = nextKernelStart();
  std::erase_if(transfersInFlight_, [&](Interval transfer) { return transfer.end < start; });
  if (transfersInFlight_.empty() || transfersInFlight_.front().start > start) return 1;
  return 1 + job_.scenario().contention * (spec.core == Core::Vector ? 1 : kOnCube);
}

void RankRun::occupyComputeStream(double durationNs) {
  const Ns start = nextKernelStart();
  compute_ = start + static_cast<Ns>(durationNs);
  occupyDevice({start, compute_});
}

void RankRun::occupyDevice(Interval span) {
  current_.device = span;
  idle_ += std::max<Ns>(span.start - busyUntil_, 0);
  busyUntil_ = std::max(busyUntil_, span.end);
}

/// Moves on to the next instruction.
void RankRun::record() {
  if (timeline_ != nullptr) {
    for (Interval* span :
         {&current_.call, &current_.compiling, &current_.dequeue, &current_.device})
      *span = clock_.at(*span);
    for (Transfer& transfer : current_.transfers) {
      const Interval span = clock_.at({transfer.start, transfer.start + transfer.duration});
      transfer.start = span.start;
      transfer.stall = std::min(transfer.stall, span.length());
      transfer.duration = span.length();
    }
    timeline_->steps.back().executed.push_back(std::move(current_));
  }
  if (++place_.position == static_cast<int>(job_.instructionsOf(place_.rank).size())) endStep();
}

double RankRun::kernelTime(const KernelSpec& spec) {
  const Scenario& scenario = job_.scenario();
  const Slowdown slowdown{.clock = 1.0 * scenario.megahertz / health_.megahertz,
                          .memory = health_.memoryFactor};
  return spec.duration(job_.tokensOf(spec, place_), job_.workShare(spec, place_), slowdown) *
         deviceSlowness_ * health_.computeFactor(spec) * noise_.around1(scenario.kernelNoise) *
         tails_.heavyTail(scenario.tail, kKernelTail, kLongestKernelTail) * contention(spec);
}

void RankRun::perform(const RunKernel& kernel) {
  dispatch(kKernelCall);
  occupyComputeStream(kernelTime(*kernel.spec));
}

void RankRun::perform(const Communicate& op) {
  dispatch(kCommunicationCall);
  const Ns free = std::max(compute_, streams_.at(static_cast<std::size_t>(op.role)));
  arrival_.op = &op;
  arrival_.time = current_.device.start =
      std::max(free + kBetweenTasks, launcher_ + kLaunchLatency);
  planTransfers(job_, place_, op, arrival_.transfers);
  faults_.strike(place_, op, arrival_.transfers);
  if (!op.fused) return;
  // Tile by tile, a fused kernel hides half of the shorter of its work and its transfer.
  const auto work = static_cast<Ns>(kernelTime(*op.fused));
  const Ns moving = std::ranges::max(arrival_.transfers, {}, &Transfer::duration).duration;
  (op.kind == OpKind::AllGather ? workAfterOp_ : arrival_.time) +=
      work - std::min(work, moving) / 2;
}

void RankRun::perform(const AwaitCommunication& await) {
  compute_ = std::max(compute_, await.onlyPrefetch ? prefetched_ : std::ranges::max(streams_));
}

void RankRun::perform(const HostBarrier&) {
  arrival_.op = nullptr;
  arrival_.time = current_.call.start = host_ + kScopeCall;
}

void RankRun::perform(const Synchronize&) {
  current_.call.start = host_ + kScopeCall;
  current_.call.end = host_ = drain(current_.call.start);
}

void RankRun::perform(const LoadData&) {
  if (!job_.layout().readsData(place_.rank)) return;
  const Ns delay = batchesRead_++ < lateBatches_ ? health_.dataDelay / lateBatches_ : 0;
  const auto reading = static_cast<Ns>(kReadBatch * hostSlowness_ * noise_.around1(kHostNoise));
  current_.call.start = host_ + kScopeCall;
  current_.call.end = host_ = current_.call.start + reading + delay;
}

void RankRun::perform(const CopyMemory&) {
  constexpr double kCopyNs = 4'000;
  dispatch(kKernelCall);
  occupyComputeStream(kCopyNs * noise_.around1(kHostNoise));
}

void RankRun::perform(const Scope&) {
  current_.call.start = host_ + kScopeCall;
  current_.call.end = host_ = current_.call.start + kScopeCall;
  const Ns reached = std::max(compute_, std::max(host_, launcher_) + kLaunchLatency);
  current_.device = {reached, reached};
}

}  // namespace rankscope::simulation
