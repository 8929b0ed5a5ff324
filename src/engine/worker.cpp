#include "engine/worker.hpp"

#include <algorithm>

namespace rankscope::engine {
namespace {

// A blocking MPI call spins, on the very core that this process's tasks need. So the main thread
// polls, and sleeps longer the longer nothing happens.
constexpr std::chrono::microseconds kShortestPause{20};
constexpr std::chrono::microseconds kLongestPause{1000};

}  // namespace

Worker::Worker(Processes& processes)
    : processes_(processes),
      runner_(processes.self(), processes.threads(), mailbox_),
      pool_(processes.threads()) {}

void Worker::serve() {
  while (!stopped_) progress(true);
}

void Worker::begin(Phase phase) {
  phase_ = std::make_shared<const Phase>(std::move(phase));
}

void Worker::start(Task task) {
  waiting_.push_back(std::move(task));
  launchWaitingTasks();
}

void Worker::launchWaitingTasks() {
  if (waiting_.empty()) return;
  std::uint64_t received = 0;
  for (const auto& [phase, count] : messagesByPhase_)
    received += phase < phase_->serial ? count : 0;
  if (received < phase_->messagesDue) return;
  for (Task& task : waiting_) {
    pool_.post([this, phase = phase_, task = std::move(task)] { runTask(*phase, task); });
  }
  waiting_.clear();
}

void Worker::runTask(const Phase& phase, const Task& task) {
  FinishedTask finished = runner_.run(phase, task);
  std::vector<KeyedMessage> forOthers;
  for (KeyedMessage& keyed : finished.keyedMessages) {
    if (ownerOf(keyed.to.key, processes_.count()) == processes_.self()) {
      mailbox_.deliver(std::move(keyed));
    } else {
      forOthers.push_back(std::move(keyed));
    }
  }
  finished.keyedMessages = std::move(forOthers);
  {
    const std::lock_guard lock(mutex_);
    finished_.push_back(std::move(finished));
  }
  taskFinished_.notify_one();
}

std::vector<TaskResult> Worker::progress(bool wait) {
  std::vector<TaskResult> results;
  std::deque<FinishedTask> finished;
  {
    const std::lock_guard lock(mutex_);
    finished.swap(finished_);
  }
  bool active = !finished.empty();
  for (FinishedTask& task : finished) forward(std::move(task), results);
  while (const std::optional<Bytes> frame = processes_.poll()) {
    receive(*frame, results);
    active = true;
  }
  if (active) {
    nextPause_ = kShortestPause;
  } else if (wait) {
    pause();
  }
  return results;
}

void Worker::pause() {
  const auto hasFinished = [this] { return !finished_.empty(); };
  std::unique_lock lock(mutex_);
  if (processes_.count() == 1) return taskFinished_.wait(lock, hasFinished);
  taskFinished_.wait_for(lock, nextPause_, hasFinished);
  nextPause_ = std::clamp(nextPause_ * 3 / 2, kShortestPause, kLongestPause);
}

void Worker::forward(FinishedTask finished, std::vector<TaskResult>& results) {
  std::map<int, std::vector<KeyedMessage>> byOwner;
  for (KeyedMessage& keyed : finished.keyedMessages) {
    byOwner[ownerOf(keyed.to.key, processes_.count())].push_back(std::move(keyed));
  }
  for (auto& [owner, keyedMessages] : byOwner) {
    Bytes frame = frameOf(Frame::KeyedMessages, std::exchange(keyedMessages, {}));
    finished.result.bytesSent += frame.size();
    processes_.send(owner, std::move(frame));
  }
  if (processes_.self() == kRoot) {
    results.push_back(std::move(finished.result));
  } else {
    processes_.send(kRoot, frameOf(Frame::Result, finished.result));
  }
}

void Worker::receive(const Bytes& frame, std::vector<TaskResult>& results) {
  switch (static_cast<Frame>(frame.back())) {
    case Frame::Phase:
      return begin(unpack<Phase>(frame));
    case Frame::Task:
      return start(unpack<Task>(frame));
    case Frame::KeyedMessages:
      for (KeyedMessage& keyed : unpack<std::vector<KeyedMessage>>(frame)) {
        ++messagesByPhase_[keyed.phase];
        mailbox_.deliver(std::move(keyed));
      }
      return launchWaitingTasks();
    case Frame::Result:
      results.emplace_back(unpack<TaskResult>(frame)).bytesSent += frame.size();
      return;
    case Frame::Stop:
      stopped_ = true;
      return;
  }
}

}  // namespace rankscope::engine
