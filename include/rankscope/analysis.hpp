// The interface between an analysis and the engine that spreads it over threads and processes.
//
//   map       once per rank, on a worker that can see its dump
//   reduce    once, on the root, after every map; it may start, any number of times:
//   combine     once per key, on the key's owner, with all that was sent to that key
//   revisit     once per chosen rank, which is read again for more parts
//
// The engine moves bytes in numbered rounds. Declare the last two with phases.hpp, which gives them
// types and does the numbering.
//
// Every process has its own instance, and all but `reduce` run on many threads at once. What they
// emit arrives in rank or key order, so a result never depends on how the work was spread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/error.hpp"
#include "rankscope/message.hpp"
#include "rankscope/profile.hpp"
#include "rankscope/settings.hpp"
#include "rankscope/table.hpp"

namespace rankscope {

namespace input {
struct Dump;
}

class Analysis;

/// Where any step of an analysis puts its results.
class Emitter {
 public:
  virtual ~Emitter() = default;

  /// Appends rows to the result table of that name. An empty batch creates the table.
  virtual void emit(Table rows) = 0;
  virtual void notify(Notice notice) = 0;
  /// A path to write now, which becomes `relative` below the results folder if the run succeeds.
  /// A worker's file stays on that worker's node.
  virtual std::string stageFile(std::string_view relative) = 0;
};

/// The emitter of `map`, `combine` and `revisit`, which can also send messages.
class WorkerEmitter : public Emitter {
 public:
  /// For summaries: the root keeps them in memory.
  template <typename T>
  void toRoot(const T& value) {
    bytesToRoot(pack(value));
  }
  /// The same without packing: they arrive as `Message::bytes`.
  virtual void bytesToRoot(Bytes bytes) = 0;

  /// What a `Channel` does. `combine` may send to later rounds only.
  template <typename T>
  void toOwner(std::string_view key, const T& value, int round = 0) {
    sendToOwner(key, pack(value), round);
  }

 private:
  virtual void sendToOwner(std::string_view key, Bytes bytes, int round) = 0;
};

/// A key's messages of any round, which are read one at a time or not at all. A copy serves in the
/// key's later tasks too.
struct Inbox {
  using Visitor = std::function<void(const Message&)>;

  std::string key{};
  std::function<std::size_t(int round)> bytesIn{};
  std::function<void(int round, const Visitor&)> read{};
  /// Frees their memory and disk space.
  std::function<void(int round)> drop{};

  void take(int round, const Visitor& visit) const {
    read(round, visit);
    drop(round);
  }
};

/// All that was sent to one key in one round.
struct Gathered {
  std::string_view key;
  int round = 0;
  std::span<const Message> messages{};  ///< in the order of the ranks or keys that sent them
  std::string_view request{};           ///< what `reduce` passed to `Cluster::combine`
  Inbox inbox{};  ///< in place of `messages`, with `AnalysisInfo::streamsMessages`
};

/// An analysis that has finished, as others see it.
struct Finding {
  std::shared_ptr<const Analysis> analysis{};  ///< the root's instance; null if it could not run
  std::vector<Table> tables{};                 ///< those that were asked for, whole
  Notice obstacle{};                           ///< why it could not run

  /// Null if it emitted none of that name.
  const Table* table(std::string_view name) const;
  template <typename T>
  const T* as() const {
    return dynamic_cast<const T*>(analysis.get());
  }
  /// The same, but throws the obstacle as an `Error` if it could not run.
  template <typename T>
  const T& result() const {
    if (const T* finished = as<T>()) return *finished;
    throw Error(obstacle.cause, obstacle.remedy, obstacle.file);
  }
};

/// The root's view of the run, during `reduce`.
class Cluster : public Emitter {
 public:
  /// The ranks that were read, ascending, including those that lack what this analysis needs.
  virtual std::span<const RankInfo> ranks() const = 0;
  /// Null if that rank was not read.
  const RankInfo* rankInfo(int rank) const;
  /// The ranks that the job has, as far as the metadata of those that were read tell.
  virtual std::int64_t jobSize() const = 0;
  /// What `map` sent to the root, in rank order.
  virtual std::span<const Message> summaries() const = 0;
  /// One of `AnalysisInfo::after`.
  virtual const Finding& finding(std::string_view analysis) const = 0;

  /// The keys that were sent to in `round`, sorted as strings.
  virtual std::vector<std::string> keys(int round = 0) const = 0;
  /// Runs `Analysis::combine` for every key of `round` and returns what it sent to the root.
  std::vector<Message> combine(const Bytes& request = {}, int round = 0);
  /// The same for chosen keys, in their order, handing over each reply as it arrives.
  virtual void combine(std::span<const std::string> keys, const Bytes& request, int round,
                       const std::function<void(Message)>& onReply) = 0;
  /// Reads `parts` of those ranks, runs `Analysis::revisit` and returns what it sent to the root.
  virtual std::vector<Message> revisit(std::span<const int> ranks, Parts parts,
                                       const Bytes& request = {}) = 0;
  /// Runs `analysis` on other dumps, such as a baseline. Nothing is written: all its tables come
  /// back. Throws `Error` if there are no dumps. Errors and notices name `Settings::optionNames`.
  virtual Finding analyseOther(const Settings& settings, std::string_view analysis) = 0;

  /// Adds a line to the summary on the terminal.
  virtual void say(Text line) = 0;
  /// Adds a member to the `message` object that `--agent` prints.
  virtual void tellAgent(std::string key, std::string json) = 0;
};

/// Thrown by `reduce`, before anything is emitted, when the dumps lack what the analysis needs.
/// The other analyses go on. Any other exception from `reduce` or `combine` fails the run; one
/// from `map` or `revisit` costs that rank's part of this analysis, and gives exit status 3,
/// unless it is a `ResourceError`.
class CannotRun : public Error {
 public:
  using Error::Error;
};

class Analysis {
 public:
  using Combiner = std::function<void(const Gathered&, WorkerEmitter&)>;
  using Revisitor = std::function<void(const RankProfile&, std::string_view, WorkerEmitter&)>;

  Analysis() = default;
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;
  virtual ~Analysis() = default;

  virtual void map(const RankProfile& /*rank*/, WorkerEmitter& /*out*/) const {}
  /// Follows `map`, under the same contract. For rankscope's own analyses: `Dump` is not public.
  virtual void mapFiles(const input::Dump& /*dump*/, WorkerEmitter& /*out*/) const {}
  virtual void reduce(Cluster& /*cluster*/) {}

  /// Runs what was declared for the round. Override it only to number the rounds yourself.
  virtual void combine(const Gathered& gathered, WorkerEmitter& out) const;
  /// Runs the `Revisit` that made the request. Override it only to read requests yourself.
  virtual void revisit(const RankProfile& rank, std::string_view request, WorkerEmitter& out) const;

  /// For the constructors of declared phases. Each returns the next number, from 0.
  int addRound(Combiner combiner);
  std::size_t addRevisitor(Revisitor revisitor);

 private:
  std::vector<Combiner> rounds_;
  std::vector<Revisitor> revisitors_;
};

}  // namespace rankscope
