#include "simulate/timing.hpp"

#include <algorithm>
#include <stdexcept>

#include "simulate/rank_run.hpp"

namespace rankscope::simulation {
namespace {

/// From the last arrival to the first byte.
constexpr Ns kHandshake = 8'000;

/// Each rank runs until it reaches an op, and resumes when the op's times are known. That holds for
/// overlapped ops too, whose rank stands still only in the order of simulation, not in time. So a
/// group, or one direction between two stages, has one open meeting at most.
class Coordinator {
 public:
  Coordinator(const Job& job, const Faults& faults)
      : job_(job),
        ranks_(job.layout().ranks()),
        open_(static_cast<std::size_t>(kRoles + 2) * ranks_),
        waits_(ranks_) {
    timing_.meetings.resize(ranks_);
    runs_.reserve(ranks_);
    for (int rank = 0; rank < ranks_; ++rank) {
      runs_.emplace_back(job, faults, rank);
      runnable_.push_back(rank);
    }
  }

  Timing run() {
    int finished = 0;
    Ns start = 0;
    Ns end = 0;
    double idle = 0;
    while (!runnable_.empty()) {
      const int rank = runnable_.back();
      runnable_.pop_back();
      if (const Arrival* arrival = runs_[rank].advance()) {
        arrive(rank, *arrival);
      } else {
        ++finished;
        end = std::max(end, runs_[rank].hostTime());
        start = std::max(start, runs_[rank].steadySince());
        idle += static_cast<double>(runs_[rank].idleTime());
      }
    }
    if (finished != ranks_) throw std::logic_error("the simulated job deadlocked");
    timing_.stepNs = 1.0 * (end - start) / (job_.steps() - job_.firstSteadyStep());
    timing_.idleShare = idle / ranks_ / static_cast<double>(end - start);
    return std::move(timing_);
  }

 private:
  struct Seat {
    int rank;
    std::size_t slot;  ///< in the rank's meetings
  };

  struct Meeting {
    std::vector<Seat> seats{};
    Ns lastArrival = 0;
    Ns meshTime = 0;
    Ns ringTime = 0;
  };

  struct Wait {
    std::size_t meetings = 0;
    std::size_t pending = 0;
  };

  void arrive(int rank, const Arrival& arrival) {
    const std::size_t first = timing_.meetings[rank].size();
    timing_.meetings[rank].resize(first + arrival.meetings());
    waits_[rank] = {arrival.meetings(), arrival.meetings()};
    if (arrival.op == nullptr) return join(barrier_, ranks_, {rank, first}, arrival.time, {});
    const Exchange& legs = arrival.op->legs;
    if (legs.empty()) {
      const Group group = job_.layout().groupOf(rank, arrival.op->role);
      join(open_[group.number], group.size, {rank, first}, arrival.time, arrival.transfers);
    }
    for (std::size_t i = 0; i < legs.size(); ++i) {
      const int receiver = legs[i].sends ? arrival.transfers[i].peer : rank;
      Meeting& meeting = open_[(kRoles + (legs[i].gradient ? 1 : 0)) * ranks_ + receiver];
      join(meeting, 2, {rank, first + i}, arrival.time, std::span(arrival.transfers).subspan(i, 1));
    }
  }

  void join(Meeting& meeting, std::size_t members, Seat seat, Ns time,
            std::span<const Transfer> transfers) {
    meeting.seats.push_back(seat);
    meeting.lastArrival = std::max(meeting.lastArrival, time);
    for (const Transfer& transfer : transfers) {
      Ns& slowest = transfer.remote ? meeting.ringTime : meeting.meshTime;
      if (transfer.driven) slowest = std::max(slowest, transfer.duration);
    }
    if (meeting.seats.size() == members) hold(meeting);
  }

  void hold(Meeting& meeting) {
    const Ns start = meeting.lastArrival + kHandshake;
    for (const auto [rank, slot] : meeting.seats) {
      timing_.meetings[rank][slot] = {start, start + meeting.meshTime + meeting.ringTime};
      if (--waits_[rank].pending > 0) continue;
      runs_[rank].complete(std::span(timing_.meetings[rank]).last(waits_[rank].meetings));
      runnable_.push_back(rank);
    }
    meeting.seats.clear();
    meeting.lastArrival = meeting.meshTime = meeting.ringTime = 0;
  }

  const Job& job_;
  int ranks_;
  std::vector<Meeting> open_;  ///< by group number, then by direction and receiver
  Meeting barrier_;
  std::vector<Wait> waits_;
  std::vector<RankRun> runs_;
  std::vector<int> runnable_;
  Timing timing_;
};

}  // namespace

Timing timeJob(const Job& job, const Faults& faults) {
  return Coordinator(job, faults).run();
}

Timeline replay(const Job& job, const Faults& faults, const Timing& timing, int rank) {
  Timeline timeline{.rank = rank};
  RankRun run(job, faults, rank, &timeline);
  std::span<const Interval> meetings = timing.meetings[rank];
  while (const Arrival* arrival = run.advance()) {
    run.complete(meetings.first(arrival->meetings()));
    meetings = meetings.subspan(arrival->meetings());
  }
  timeline.steps.erase(timeline.steps.begin(),
                       timeline.steps.begin() + job.firstCapturedStep(rank));
  timeline.steps.resize(job.scenario().steps);
  return timeline;
}

}  // namespace rankscope::simulation
