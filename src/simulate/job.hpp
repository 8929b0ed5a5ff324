// A healthy job: its programs, its data, and the small ways in which its machines differ.
// Throughout the simulation, steps count from 0 and true time from the start of the first step.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "rankscope/intervals.hpp"
#include "simulate/layout.hpp"
#include "simulate/noise.hpp"
#include "simulate/program.hpp"
#include "simulate/scenario.hpp"

namespace rankscope::simulation {

constexpr Ns nsFromMs(double milliseconds) {
  return static_cast<Ns>(milliseconds * 1e6);
}

/// Turns true time into what a host's clock shows.
struct Clock {
  Ns origin = 0;
  double drift = 0;

  Ns at(Ns time) const { return origin + time + static_cast<Ns>(drift * time); }
  Interval at(Interval span) const { return {at(span.start), at(span.end)}; }
};

/// An instruction as one rank meets it in one step.
struct Place {
  int rank = 0;
  int step = 0;
  int position = 0;  ///< in the rank's program

  bool operator<(const Place& other) const {
    return std::tie(rank, step, position) < std::tie(other.rank, other.step, other.position);
  }
};

class Job {
 public:
  /// Ignores the scenario's faults, and fills in what its producer implies.
  explicit Job(Scenario scenario);

  const Scenario& scenario() const { return scenario_; }
  const Layout& layout() const { return layout_; }
  const std::vector<Instruction>& instructionsOf(int rank) const {
    return programOf(rank).instructions;
  }
  const Program& programOf(int rank) const { return programs_[layout_.stageOf(rank)]; }
  const Instruction& instructionAt(const Place& place) const {
    return instructionsOf(place.rank)[place.position];
  }

  /// Those that any rank captures.
  int steps() const { return scenario_.steps + scenario_.stagger; }
  /// The first that start-up does not lengthen, unless there is no other.
  int firstSteadyStep() const;
  int firstCapturedStep(int rank) const;
  StepId stepId(int step) const { return scenario_.firstStep + step; }
  /// As the dump has it.
  StepId recordedStep(int step) const { return scenario_.stepMarks ? stepId(step) : kNoStep; }

  template <typename... Keys>
  Noise noise(Source source, Keys... keys) const {
    return Noise(scenario_.seed, source, keys...);
  }

  /// The length of that microbatch in the rank's replica.
  int tokens(int rank, int step, int microbatch) const;
  /// The tokens that the rank's experts receive, as a multiple of an even share.
  double expertLoad(int rank, int step, int microbatch) const;
  /// The rows that the kernel at `place` works on.
  int tokensOf(const KernelSpec& kernel, const Place& place) const;
  /// Of the work that the kernel's shapes allow, the share that the data asks for.
  double workShare(const KernelSpec& kernel, const Place& place) const;
  bool holdsBusiestExperts(int rank) const;

  /// Factors near 1 on the time of kernels and of host calls.
  double deviceSlowness(int rank) const;
  double hostSlowness(int rank) const;
  /// A further factor on the host calls of one step.
  double hostJitter(int rank, int step) const;
  Clock clockOf(int rank) const;
  int processId(int rank) const;

 private:
  double attentionShare(int replica, int step, int microbatch) const;
  double meanAttentionShare() const;

  Scenario scenario_;
  Layout layout_;
  std::vector<Program> programs_;
  double balancedShare_ = 1;
};

}  // namespace rankscope::simulation
