// Running analyses from a program.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "rankscope/error.hpp"
#include "rankscope/settings.hpp"

namespace rankscope {

namespace engine {
class Engine;
}

enum class ExitStatus : int {
  Done = 0,
  NoResult = 1,
  WrongUsage = 2,
  RanksUnreadable = 3,
  FaultFound = 4,  ///< only with `Request::failOnVerdict`; takes precedence over 3
};

struct Outcome;

struct Request {
  Settings settings{};
  /// `all`, `communication_time`, `communication_matrix`, names of recipes, or `everything`.
  std::vector<std::string> modes{"all"};
  /// Called on the caller's thread as ranks are read.
  std::function<void(std::size_t done, std::size_t total)> onProgress{};
  /// Runs the diagnosis whatever the modes, and makes a fault the exit status.
  bool failOnVerdict = false;
  /// Called on the caller's thread as soon as the verdict is known, with the ranks, notices and
  /// summary so far. No file has been published by then, and the run may still fail.
  std::function<void(const Outcome&)> onVerdict{};
};

struct Outcome {
  ExitStatus status = ExitStatus::Done;
  Notice failure{};  ///< why there is no result
  std::vector<Notice> notices{};
  std::vector<RankInfo> ranks{};
  std::vector<Text> summary{};             ///< lines for the terminal
  std::vector<std::string> faultyHosts{};  ///< as in faulty_hosts.txt

  std::string folder{};               ///< where the results are, absolute
  std::vector<std::string> files{};   ///< below `folder`, sorted
  std::vector<std::string> tables{};  ///< written to the database
  std::vector<std::pair<std::string, std::string>> agentMessage{};  ///< key and JSON text

  bool hasResult() const {
    return status != ExitStatus::NoResult && status != ExitStatus::WrongUsage;
  }
};

/// This process's place among those that a launcher started. Without one it is alone, uses every
/// core and never initialises MPI. A program has one session at a time.
///
///   Session session;
///   if (!session.isRoot()) return session.serve();
///   Outcome outcome = session.run(request);
class Session {
 public:
  /// Throws `Error` if a launcher started several processes that MPI cannot join.
  Session();
  /// On the root, ends the workers' `serve`.
  ~Session();

  bool isRoot() const;
  /// Works for the root until its session ends. Returns the exit status for this process.
  int serve();
  /// On the root. Failures come back in the outcome, and leave earlier results whole.
  Outcome run(const Request& request);

  /// For rankscope's own commands: its header is not public.
  engine::Engine& engine();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rankscope
