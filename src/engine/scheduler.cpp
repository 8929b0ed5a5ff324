#include "engine/scheduler.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace rankscope::engine {
namespace {

constexpr std::size_t kWidestWindow = 1024;

/// Queued on a process, so that it does not idle while the root is writing. Among several, a short
/// queue keeps the work even.
int tasksPerThread(int processes) {
  return processes == 1 ? 8 : 3;
}

void throwIfFatal(const TaskResult& result) {
  if (!result.fatal) return;
  const Notice& fatal = *result.fatal;
  if (result.isExhaustion) throw ResourceError(fatal.cause, fatal.remedy, fatal.file);
  throw Error(fatal.cause, fatal.remedy, fatal.file);
}

}  // namespace

Scheduler::Scheduler(Processes& processes, Worker& worker)
    : processes_(processes), worker_(worker), loads_(processes.count()) {
  for (int process = 0; process < processCount(); ++process) {
    loads_[process].alone = std::make_shared<const std::vector<int>>(1, process);
  }
}

Scheduler::~Scheduler() {
  for (int process = kRoot + 1; process < processCount(); ++process) {
    processes_.send(process, Bytes(1, static_cast<char>(Frame::Stop)));
  }
}

void Scheduler::run(const Phase& phase, std::size_t count,
                    const std::function<Assignment(std::size_t)>& assignment,
                    const std::function<void(TaskResult)>& consume) {
  const int serial = phase_.serial + 1;
  phase_ = phase;
  phase_.serial = serial;
  for (Load& load : loads_) load.messagesDue = load.messagesSent;

  PhaseTiming& timing = timings_.byWork[static_cast<std::size_t>(phase.work)];
  const auto began = Timings::Clock::now();
  const std::size_t ahead = window();
  std::vector<Assignment> pending;
  std::map<std::size_t, TaskResult> arrived;
  try {
    for (std::size_t consumed = 0, made = 0; consumed < count;) {
      for (; made < std::min(count, consumed + ahead); ++made) {
        pending.push_back(assignment(made));
        pending.back().task.index = made;
      }
      const bool nextIsHere = arrived.contains(consumed);
      handOut(pending, count - made, nextIsHere);
      if (nextIsHere) {
        TaskResult result = std::move(arrived.extract(consumed++).mapped());
        throwIfFatal(result);
        timing.bytesSent += result.bytesSent;
        const auto taken = Timings::Clock::now();
        consume(std::move(result));
        timing.rootSeconds += Timings::secondsSince(taken);
      }
      for (TaskResult& result : gather(!nextIsHere)) {
        const std::size_t index = result.index;
        arrived.emplace(index, std::move(result));
      }
    }
  } catch (...) {
    while (running_ > 0) gather(true);
    throw;
  }
  timing.tasks += count;
  timing.seconds += Timings::secondsSince(began);
}

std::size_t Scheduler::threadCount() const {
  std::size_t threads = 0;
  for (const Load& load : loads_) threads += load.threads;
  return threads;
}

std::size_t Scheduler::window() const {
  return std::min((tasksPerThread(processCount()) + 1) * threadCount(), kWidestWindow);
}

int Scheduler::freestOf(const std::vector<int>& candidates, bool mayQueue, bool rootIsBusy) const {
  int best = -1;
  double bestShare = mayQueue || candidates.size() == 1 ? tasksPerThread(processCount()) : 1;
  for (const int process : candidates) {
    const Load& load = loads_[process];
    double share = static_cast<double>(load.running) / load.threads;
    // The root is the one writer. It takes what others could do only while it has nothing to write.
    if (process == kRoot && candidates.size() > 1) {
      if (rootIsBusy || share >= 1) continue;
      share += 0.5;
    }
    if (share < bestShare) {
      best = process;
      bestShare = share;
    }
  }
  return best;
}

void Scheduler::handOut(std::vector<Assignment>& pending, std::size_t later, bool rootIsBusy) {
  // The last tasks wait for a free thread: a few large ranks would else queue on one process.
  const bool mayQueue = pending.size() + later > tasksPerThread(processCount()) * threadCount();
  std::set<Candidates> full;
  std::vector<Assignment> left;
  for (Assignment& next : pending) {
    const int process =
        full.contains(next.candidates) ? -1 : freestOf(*next.candidates, mayQueue, rootIsBusy);
    if (process >= 0) {
      send(process, std::move(next.task));
    } else {
      full.insert(next.candidates);
      left.push_back(std::move(next));
    }
  }
  pending = std::move(left);
}

void Scheduler::send(int process, Task task) {
  Load& load = loads_[process];
  if (std::exchange(load.knownPhase, phase_.serial) != phase_.serial) {
    phase_.messagesDue = load.messagesDue;
    process == kRoot ? worker_.begin(phase_)
                     : processes_.send(process, frameOf(Frame::Phase, phase_));
  }
  process == kRoot ? worker_.start(std::move(task))
                   : processes_.send(process, frameOf(Frame::Task, task));
  ++load.running;
  ++running_;
}

std::vector<TaskResult> Scheduler::gather(bool wait) {
  std::vector<TaskResult> results = worker_.progress(wait);
  for (const TaskResult& result : results) {
    --loads_[result.process].running;
    --running_;
    for (const Address& address : result.mailed) {
      const int owner = ownerOf(address.key, processCount());
      if (owner != result.process) ++loads_[owner].messagesSent;
    }
  }
  return results;
}

std::vector<Bytes> Scheduler::ask(const Phase& phase, const std::vector<int>& processes) {
  std::vector<Bytes> answers;
  run(
      phase, processes.size(),
      [&](std::size_t i) {
        return Assignment{{}, only(processes[i])};
      },
      [&](TaskResult result) { answers.push_back(std::move(result.answer)); });
  return answers;
}

std::vector<Bytes> Scheduler::askAll(const Phase& phase) {
  std::vector<int> everyone(loads_.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  return ask(phase, everyone);
}

}  // namespace rankscope::engine
