// The parts that the families' jobs are drawn from. Each sets some members of `job`, given those
// that were drawn before it.
#pragma once

#include <initializer_list>

#include "simulate/noise.hpp"
#include "simulate/scenario.hpp"

namespace rankscope::simulation {

struct Division {
  int tensor;
  int pipeline;
  int data;
};

/// One of `divisions`, with a schedule and a few steps.
void divide(Scenario& job, Noise& noise, std::initializer_list<Division> divisions);
/// The same for any of 2 to 32 ranks.
void divideAnyhow(Scenario& job, Noise& noise);
/// Sizes the model, and cuts the job down until it is quick to write and to read.
void drawModel(Scenario& job, Noise& noise, int leastSteps = 2);
/// In place of the model and the machines: decoding, on noisy ones.
void drawServing(Scenario& job, Noise& noise);
void drawImbalances(Scenario& job, Noise& noise);

/// How far the healthy machines of a well-kept cluster differ.
void drawQuietMachines(Scenario& job, Noise& noise);
void drawNoisyMachines(Scenario& job, Noise& noise);
/// As in the real qwen3-4rank dump. It shrinks the model, as only a small one idles so much at a
/// real host's speed.
void drawIdleShare(Scenario& job, Noise& noise);
void drawWarmUp(Scenario& job, Noise& noise);
/// Every rank pauses at least once in the capture, so that none stands out.
void drawRotatingPauses(Scenario& job, Noise& noise);
/// Noisy machines, and some of what else real jobs suffer when no rank is at fault.
void drawDisturbances(Scenario& job, Noise& noise, double idleChance = 0.5);

void drawCapture(Scenario& job, Noise& noise);

}  // namespace rankscope::simulation
