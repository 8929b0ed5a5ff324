#include "engine/engine.hpp"
#include "rankscope/run.hpp"
#include "run/selection.hpp"
#include "run/steps.hpp"
#include "support/allocator.hpp"

namespace rankscope {

struct Session::State {
  engine::Processes processes;
  engine::Worker worker{processes};
  std::optional<engine::Engine> engine;
};

Session::Session() : state_(std::make_unique<State>()) {
  keepFreedMemory();
  if (isRoot()) state_->engine.emplace(state_->processes, state_->worker);
}

Session::~Session() = default;

bool Session::isRoot() const {
  return state_->processes.self() == engine::kRoot;
}

int Session::serve() {
  state_->worker.serve();
  return 0;
}

engine::Engine& Session::engine() {
  return state_->engine.value();
}

Outcome Session::run(const Request& request) {
  return outcomeOf([&](Outcome& outcome) {
    checkModes(request.modes);
    discoverAndRun(engine(), request, outcome);
  });
}

}  // namespace rankscope
