#include "engine/task_runner.hpp"

#include <algorithm>
#include <stdexcept>

#include "engine/rank_checks.hpp"
#include "engine/registry.hpp"
#include "engine/views.hpp"
#include "input/limits.hpp"
#include "input/probe.hpp"
#include "input/reader.hpp"
#include "support/encoded_tables.hpp"
#include "support/held_signals.hpp"
#include "support/resources.hpp"
#include "support/staged_files.hpp"

namespace rankscope::engine {

struct TaskRunner::Job {
  struct Entry {
    const AnalysisInfo* info;
    std::shared_ptr<Analysis> analysis;
    bool encodesRows;

    Parts parts() const { return info->needs | info->wants; }
  };

  std::optional<HeldSignals> heldSignals;
  Settings settings;
  std::vector<Entry> entries;
  StagedFiles files;
  RankSource source;

  Job(JobSpec spec, const std::string& writer)
      : settings(std::move(spec.settings)), files(spec.resultsFolder, writer) {}
};

namespace {

using Job = TaskRunner::Job;

/// Collects what one analysis makes of one task.
class TaskEmitter final : public WorkerEmitter {
 public:
  TaskEmitter(Job& job, const Phase& phase, const Task& task, int analysis, FinishedTask& finished)
      : job_(job),
        phase_(phase),
        task_(task),
        analysis_(analysis),
        finished_(finished),
        firstKeyed_(finished.keyedMessages.size()) {}

  void emit(Table rows) override { output.tables.push_back(std::move(rows)); }
  void notify(Notice notice) override { finished_.result.notices.push_back(std::move(notice)); }
  std::string stageFile(std::string_view relative) override {
    return job_.files.stage(files_.emplace_back(relative));
  }

  /// Takes back everything, so that a rank is in an analysis whole or not at all.
  void fail(const std::exception& failure) {
    rethrowIfExhausted(failure);
    output = Output();
    output.failed = true;
    finished_.keyedMessages.resize(firstKeyed_);
    for (const std::string& relative : files_) job_.files.withdraw(relative);
    Notice notice = toNotice(failure, Severity::Unreadable, task_.dump->rank);
    notice.cause =
        tr("left out of {}: {}", "未计入 {}：{}", job_.entries[analysis_].info->name, notice.cause);
    notify(std::move(notice));
  }

  /// Encoding the rows here spares the root, which is the one writer, most of its work.
  Output finish() && {
    if (job_.entries[analysis_].encodesRows) output.encoded = sqlite::encodeTables(output.tables);
    if (output.encoded) {
      for (Table& rows : output.tables) rows = Table(rows.sharedSchema());
    }
    return std::move(output);
  }

  Output output;

 private:
  Message messageOf(Bytes bytes) const {
    return {task_.dump ? task_.dump->rank : -1, task_.key, std::move(bytes)};
  }
  void bytesToRoot(Bytes bytes) override { output.toRoot.push_back(messageOf(std::move(bytes))); }
  void sendToOwner(std::string_view key, Bytes bytes, int round) override {
    if (phase_.work == Work::Combine && round <= phase_.round) {
      throw std::logic_error("combine may send to later rounds and channels only");
    }
    finished_.keyedMessages.push_back({{phase_.job, analysis_, round, std::string(key)},
                                       phase_.serial,
                                       task_.index,
                                       messageOf(std::move(bytes))});
  }

  Job& job_;
  const Phase& phase_;
  const Task& task_;
  int analysis_;
  FinishedTask& finished_;
  std::size_t firstKeyed_;
  std::vector<std::string> files_;
};

std::shared_ptr<RankProfile> read(const Job& job, const input::Dump& dump, Parts parts,
                                  TaskResult& result) {
  if (job.settings.step) parts |= Part::EventSteps;
  return job.source(dump, {.parts = parts, .force = job.settings.force}, result.notices);
}

std::shared_ptr<RankProfile> readDump(const input::Dump& dump, const input::ReadOptions& options,
                                      std::vector<Notice>& notices) {
  return std::make_shared<RankProfile>(input::readRank(dump, options, notices));
}

bool isUnreadable(const RankProfile& rank, const TaskResult& result) {
  return rank.info.present.empty() &&
         std::any_of(result.notices.begin(), result.notices.end(),
                     [](const Notice& notice) { return notice.severity == Severity::Unreadable; });
}

void map(Job& job, const Phase& phase, const Task& task, FinishedTask& finished) {
  Parts parts;
  for (const Job::Entry& entry : job.entries) parts |= entry.parts();
  const std::shared_ptr<RankProfile> held = read(job, *task.dump, parts, finished.result);
  RankProfile& rank = *held;
  if (isUnreadable(rank, finished.result)) return;
  finished.result.rank = rank.info;
  finished.result.jobSize = jobSizeKnownTo(rank);
  finished.result.outputs.resize(job.entries.size());

  const auto mapThose = [&](bool wholeCapture) {
    for (std::size_t i = 0; i < job.entries.size(); ++i) {
      const Job::Entry& entry = job.entries[i];
      if (entry.parts().has(Part::WholeCapture) != wholeCapture) continue;
      TaskEmitter out(job, phase, task, static_cast<int>(i), finished);
      for (const Part part : entry.info->needs.without(rank.info.present).dataParts()) {
        out.output.lacking |= part;
      }
      try {
        if (out.output.lacking.empty()) entry.analysis->map(rank, out);
        entry.analysis->mapFiles(*task.dump, out);
      } catch (const std::exception& failure) {
        out.fail(failure);
      }
      finished.result.outputs[i] = std::move(out).finish();
    }
  };
  mapThose(true);
  if (job.settings.step) input::keepStep(rank, *job.settings.step);
  mapThose(false);
}

void revisit(Job& job, const Phase& phase, const Task& task, FinishedTask& finished) {
  std::shared_ptr<RankProfile> held;
  try {
    held = read(job, *task.dump, phase.parts, finished.result);
  } catch (const input::LimitError& refusal) {
    // The run was accepted for what it needs, so a closer look that is refused does not end it.
    finished.result.notices.push_back(toNotice(refusal, Severity::Warning, task.dump->rank));
    return finished.result.outputs.push_back(
        TaskEmitter(job, phase, task, phase.analysis, finished).finish());
  }
  RankProfile& rank = *held;
  if (job.settings.step && !phase.parts.has(Part::WholeCapture)) {
    input::keepStep(rank, *job.settings.step);
  }
  const Job::Entry& entry = job.entries[phase.analysis];
  if (entry.info->revisitsOnlyToIllustrate) {
    for (Notice& notice : finished.result.notices) {
      if (notice.severity == Severity::Unreadable) notice.severity = Severity::Warning;
    }
  }
  TaskEmitter out(job, phase, task, phase.analysis, finished);
  try {
    entry.analysis->revisit(rank, phase.request, out);
  } catch (const std::exception& failure) {
    out.fail(failure);
  }
  finished.result.outputs.push_back(std::move(out).finish());
}

Inbox inboxOf(const Address& address, Mailbox& mailbox) {
  const auto in = [address](int round) {
    return Address{address.job, address.analysis, round, address.key};
  };
  return {address.key,

          [in, &mailbox](int round) { return mailbox.bytesAt(in(round)); },
          [in, &mailbox](int round, const auto& visit) { mailbox.read(in(round), visit); },
          [in, &mailbox](int round) { mailbox.drop(in(round)); }};
}

void combine(Job& job, const Phase& phase, const Task& task, Mailbox& mailbox,
             FinishedTask& finished) {
  const Address address{phase.job, phase.analysis, phase.round, task.key};
  TaskEmitter out(job, phase, task, phase.analysis, finished);
  const Job::Entry& entry = job.entries[phase.analysis];
  blaming(entry.info->name, [&] {
    Gathered gathered{.key = task.key, .round = phase.round, .request = phase.request};
    std::vector<Message> messages;
    if (entry.info->streamsMessages) {
      gathered.inbox = inboxOf(address, mailbox);
    } else {
      mailbox.read(address, [&](Message message) { messages.push_back(std::move(message)); });
      gathered.messages = messages;
    }
    entry.analysis->combine(gathered, out);
  });
  finished.result.outputs.push_back(std::move(out).finish());
}

}  // namespace

void blaming(const std::string& analysis, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& failure) {
    rethrowIfExhausted(failure);
    const Notice notice = toNotice(failure, Severity::Unreadable);
    throw Error(tr("{} failed: {}", "{} 失败：{}", analysis, notice.cause), notice.remedy);
  }
}

TaskRunner::TaskRunner(int process, int threads, Mailbox& mailbox)
    : process_(process), threads_(threads), mailbox_(mailbox), source_(readDump) {}

FinishedTask TaskRunner::run(const Phase& phase, const Task& task) {
  FinishedTask finished;
  finished.result.index = task.index;
  finished.result.process = process_;
  try {
    perform(phase, task, finished);
  } catch (const std::exception& failure) {
    finished.keyedMessages.clear();
    finished.result.fatal = toNotice(failure, Severity::Unreadable);
    finished.result.isExhaustion = isExhaustion(failure);
    if (task.dump) finished.result.fatal->rank = task.dump->rank;
  }
  for (const KeyedMessage& keyed : finished.keyedMessages)
    finished.result.mailed.push_back(keyed.to);
  return finished;
}

void TaskRunner::perform(const Phase& phase, const Task& task, FinishedTask& finished) {
  switch (phase.work) {
    case Work::Identify:
      finished.result.answer = pack(Identity{threads_, inputViewAt(phase.request)});
      return;
    case Work::List:
      finished.result.answer = pack(lookAt(phase.request));
      return;
    case Work::ListBranches:
      finished.result.answer = pack(std::apply(
          lookAlong, unpack<std::pair<std::string, std::vector<Branch>>>(phase.request)));
      return;
    case Work::Examine:
      finished.result.answer = pack(input::readTraits(*task.dump));
      return;
    case Work::Probe:
      finished.result.answer =
          pack(input::probeRank(*task.dump, unpack<bool>(phase.request), finished.result.notices));
      return;
    case Work::OpenJob:
      return openJob(phase.job, unpack<JobSpec>(phase.request));
    case Work::Map:
      return map(*job(phase.job), phase, task, finished);
    case Work::Combine:
      return combine(*job(phase.job), phase, task, mailbox_, finished);
    case Work::Revisit:
      return revisit(*job(phase.job), phase, task, finished);
    case Work::PrepareFiles:
      finished.result.answer = pack(job(phase.job)->files.prepare());
      job(phase.job)->heldSignals.emplace();
      return;
    case Work::PublishFiles:
      job(phase.job)->files.publish();
      return;
    case Work::CloseJob:
      return closeJob(phase.job);
  }
}

void TaskRunner::openJob(int id, JobSpec spec) {
  for (const RecipeFile& file : spec.recipeFiles) load(file);
  const std::vector<std::string> names = spec.analyses;
  const std::vector<std::string> encoding = spec.encoding;
  auto opened = std::make_shared<Job>(std::move(spec), fmt::format("{}.{}", id, process_));
  opened->source = source_;
  for (const std::string& name : names) {
    const AnalysisInfo* info = findAnalysis(name);
    if (info == nullptr) {
      throw Error(
          tr("process {} does not know the analysis {}", "进程 {} 没有分析 {}", process_, name),
          tr("run the same rankscope on every node", "请在所有节点上运行相同的 rankscope"));
    }
    opened->entries.push_back(
        {info, createAnalysis(*info, opened->settings), std::ranges::count(encoding, name) > 0});
  }
  const std::lock_guard lock(mutex_);
  jobs_[id] = std::move(opened);
}

void TaskRunner::closeJob(int id) {
  mailbox_.dropJob(id);
  const std::lock_guard lock(mutex_);
  jobs_.erase(id);
}

std::shared_ptr<Job> TaskRunner::job(int id) {
  const std::lock_guard lock(mutex_);
  return jobs_.at(id);
}

std::shared_ptr<Analysis> TaskRunner::analysis(int id, std::size_t index) {
  return job(id)->entries.at(index).analysis;
}

}  // namespace rankscope::engine
