// What the root and the workers tell each other. The root announces a phase, hands out its tasks
// and gathers their results; workers send keyed messages straight to the owners of their keys.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "engine/custom/recipe_files.hpp"
#include "engine/views.hpp"
#include "input/dump.hpp"
#include "rankscope/analysis.hpp"

namespace rankscope::engine {

/// Analyses of one input. Every process builds its own instances from this.
struct JobSpec {
  Settings settings;
  std::vector<std::string> analyses;  ///< each after those that it depends on
  std::string resultsFolder;
  std::vector<RecipeFile> recipeFiles;
  std::vector<std::string> encoding{};  ///< the analyses whose rows the root takes encoded

  void serialize(auto& archive) {
    archive(settings, analyses, resultsFolder, recipeFiles, encoding);
  }
};

enum class Work : std::uint8_t {
  Identify,      ///< request: the input path; answer: an `Identity`
  List,          ///< request: the input path; answer: a `Sight`
  ListBranches,  ///< request: the input path and `Branch`es; answer: an `input::Listing`
  Examine,       ///< answer: the `input::Traits` of the task's dump
  Probe,         ///< request: `Settings::force`; answer: an `input::Probe` of the task's dump
  OpenJob,       ///< request: a `JobSpec`
  Map,
  Combine,
  Revisit,
  PrepareFiles,  ///< answer: `StagedFile`s. Signals to stop then wait for `CloseJob`.
  PublishFiles,
  CloseJob,
};

struct Identity {
  int threads = 1;
  InputView seen;

  void serialize(auto& archive) { archive(threads, seen); }
};

struct Phase {
  Work work = Work::Identify;
  int job = 0;
  int analysis = 0;  ///< of Combine and Revisit: its place in `JobSpec::analyses`
  int round = 0;     ///< of Combine
  Parts parts{};     ///< of Revisit
  Bytes request{};
  int serial = 0;  ///< counts the phases of a session
  /// The keyed messages that earlier phases sent to this process. Its tasks wait for them.
  std::uint64_t messagesDue = 0;

  void serialize(auto& archive) {
    archive(work, job, analysis, round, parts, request, serial, messagesDue);
  }
};

struct Task {
  std::size_t index = 0;
  std::optional<input::Dump> dump{};  ///< of Map, Revisit, Examine and Probe
  std::string key{};                  ///< of Combine

  void serialize(auto& archive) { archive(index, dump, key); }
};

struct Address {
  int job = 0;
  int analysis = 0;
  int round = 0;
  std::string key;

  auto operator<=>(const Address&) const = default;  // NOLINT(modernize-use-nullptr): misfires
  void serialize(auto& archive) { archive(job, analysis, round, key); }
};

/// What a task sends to the owner of a key.
struct KeyedMessage {
  Address to;
  int phase = 0;  ///< with `task`, its place among the keyed messages to that address
  std::size_t task = 0;
  Message message;

  void serialize(auto& archive) { archive(to, phase, task, message); }
};

/// What one analysis made of one task.
struct Output {
  std::vector<Table> tables;
  std::optional<Bytes> encoded;  ///< the rows of `tables`, which are then empty
  std::vector<Message> toRoot;
  Parts lacking;        ///< the rank was skipped for want of these
  bool failed = false;  ///< it threw; the task's notices say what

  void serialize(auto& archive) { archive(tables, encoded, toRoot, lacking, failed); }
};

struct TaskResult {
  std::size_t index = 0;
  int process = 0;
  std::optional<Notice> fatal;  ///< ends the run
  bool isExhaustion = false;    ///< `fatal` is a `ResourceError`
  std::vector<Notice> notices;
  std::optional<RankInfo> rank;  ///< of Map, unless nothing could be read
  std::int64_t jobSize = 0;      ///< of Map: the ranks that the job has, as far as this one knows
  std::vector<Output> outputs;   ///< of Map, one per analysis; of Combine and Revisit, one
  std::vector<Address> mailed;   ///< one per keyed message
  Bytes answer;
  std::uint64_t bytesSent = 0;  ///< its keyed messages to other processes, and itself

  void serialize(auto& archive) {
    archive(index, process, fatal, isExhaustion, notices, rank, jobSize, outputs, mailed, answer,
            bytesSent);
  }
};

/// A frame is a packed value followed by its kind.
enum class Frame : char { Phase, Task, KeyedMessages, Result, Stop };

template <typename T>
Bytes frameOf(Frame kind, const T& value) {
  Bytes frame = pack(value);
  frame += static_cast<char>(kind);
  return frame;
}

/// The process that gathers what is sent to `key`.
int ownerOf(std::string_view key, int processes);

}  // namespace rankscope::engine
