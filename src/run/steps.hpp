// The steps of `Session::run`, for runs that add to them.
#pragma once

#include <functional>

#include "engine/engine.hpp"
#include "rankscope/run.hpp"

namespace rankscope {

using Findings = decltype(engine::JobResult::findings);

/// Runs the modes of `request` on the chosen capture and, if they include the diagnosis, that on
/// all. Publishes the results and fills `outcome`.
Findings runAndPublish(engine::Engine& engine, const engine::Captures& captures,
                       const Request& request, Outcome& outcome);

/// The same on the dumps of the request's input. Its modes may name any analysis.
void discoverAndRun(engine::Engine& engine, const Request& request, Outcome& outcome);

/// The outcome of a run that ended in `failure`.
Outcome failedOutcome(const std::exception& failure, std::vector<Notice> notices = {});

/// What `work` makes of a new outcome, with the exit status that its notices or exception imply.
Outcome outcomeOf(const std::function<void(Outcome&)>& work);

}  // namespace rankscope
