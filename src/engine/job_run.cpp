#include "engine/job_run.hpp"

#include <algorithm>
#include <stdexcept>

#include "engine/option_names.hpp"
#include "engine/rank_checks.hpp"
#include "engine/registry.hpp"
#include "input/discovery.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::engine {

JobRun::JobRun(Engine& engine, int id, const Catalog& catalog, const JobRequest& request,
               std::vector<Notice>& notices)
    : engine_(engine), id_(id), catalog_(catalog), request_(request), notices_(notices) {
  for (const std::string& name : withDependencies(request.analyses)) {
    const AnalysisInfo* info = findAnalysis(name);
    const bool selected = std::count(request.analyses.begin(), request.analyses.end(), name) > 0;
    slots_.push_back({info, selected, &result_.findings[name]});
    keptTables_.insert(info->readsTables.begin(), info->readsTables.end());
  }
}

JobResult JobRun::run() {
  JobSpec spec{
      request_.settings, {}, request_.sink ? request_.sink->folder() : "", loadedRecipeFiles()};
  spec.settings.selected = request_.analyses;
  for (const Slot& slot : slots_) {
    spec.analyses.push_back(slot.info->name);
    if (takesEncoded(slot)) spec.encoding.push_back(slot.info->name);
  }
  engine_.scheduler_.askAll({.work = Work::OpenJob, .job = id_, .request = pack(spec)});

  mapRanks();
  checkRanks(result_.ranks, request_.settings, notices_);
  warnOfAbsentRanks(result_.ranks, jobSize_, request_.settings, notices_);
  for (current_ = 0; current_ < slots_.size(); ++current_) {
    Slot& slot = slots_[current_];
    reduce(slot);
    if (slot.selected && slot.finding->analysis && request_.onReduced) {
      request_.onReduced(slot.info->name, result_);
    }
  }
  if (request_.sink == nullptr) return std::move(result_);

  reportObstacles();
  request_.sink->finish();
  Scheduler& scheduler = engine_.scheduler_;
  OthersFiles others{
      .publish = [&] { scheduler.askAll({.work = Work::PublishFiles, .job = id_}); }};
  for (const Bytes& answer : scheduler.askAll({.work = Work::PrepareFiles, .job = id_})) {
    std::ranges::move(unpack<std::vector<StagedFile>>(answer), std::back_inserter(others.files));
  }
  request_.publish(result_, others);
  return std::move(result_);
}

void JobRun::mapRanks() {
  if (!request_.settings.force) {
    Parts parts;
    for (const Slot& slot : slots_) parts |= slot.info->needs | slot.info->wants;
    for (const CatalogEntry& entry : catalog_) input::refuseOversized(entry.dump, parts);
  }
  const auto assignment = [&](std::size_t i) {
    return Assignment{{.dump = catalog_[i].dump}, catalog_[i].readers};
  };
  engine_.scheduler_.run(
      {.work = Work::Map, .job = id_}, catalog_.size(), assignment, [&](TaskResult task) {
        note(task);
        for (std::size_t i = 0; i < task.outputs.size(); ++i) {
          Output& output = task.outputs[i];
          Slot& slot = slots_[i];
          storeRowsOf(slot, output);
          std::move(output.toRoot.begin(), output.toRoot.end(), std::back_inserter(slot.summaries));
          for (const Part part : output.lacking.dataParts()) {
            slot.ranksLacking[part].push_back(task.rank->rank);
          }
          if (output.lacking.empty() && !output.failed) ++slot.ranksMapped;
        }
        jobSize_ = std::max(jobSize_, task.jobSize);
        if (task.rank) result_.ranks.push_back(std::move(*task.rank));
        if (request_.onProgress) request_.onProgress(task.index + 1, catalog_.size());
      });
}

void JobRun::reduce(Slot& slot) {
  if (const auto given = request_.given.find(slot.info->name); given != request_.given.end()) {
    slot.finding->analysis = given->second;
    return;
  }
  currentHasSpoken_ = false;
  try {
    checkCoverage(slot);
    const std::shared_ptr<Analysis> analysis = engine_.worker_.runner().analysis(id_, current_);
    blaming(slot.info->name, [&] { analysis->reduce(*this); });
    slot.finding->analysis = analysis;
  } catch (const CannotRun& obstacle) {
    slot.finding->obstacle = toNotice(obstacle, Severity::Warning);
  }
  slot.summaries = {};
}

void JobRun::checkCoverage(const Slot& slot) {
  if (slot.ranksMapped == 0) {
    if (slot.ranksLacking.empty())
      throw CannotRun(tr("it failed on every rank", "所有 rank 均失败"));
    const Part part = std::max_element(slot.ranksLacking.begin(), slot.ranksLacking.end(),
                                       [](const auto& a, const auto& b) {
                                         return a.second.size() < b.second.size();
                                       })
                          ->first;
    throw CannotRun(tr("the dumps have no {}", "数据中没有{}", nameOf(part)), settingFor(part));
  }
  if (!slot.selected) return;
  std::set<int> explained;  // by a warning about one of their files
  for (const Notice& notice : notices_) {
    if (notice.rank && !notice.file.empty() && notice.severity != Severity::Note) {
      explained.insert(*notice.rank);
    }
  }
  for (const auto& [part, ranks] : slot.ranksLacking) {
    for (const int rank : ranks) {
      notify(
          {.severity = explained.contains(rank) ? Severity::Note : Severity::Warning,
           .rank = rank,
           .cause = tr("left out of {}: no {}", "未计入 {}：没有{}", slot.info->name, nameOf(part)),
           .remedy = explained.contains(rank) ? Text() : settingFor(part)});
    }
  }
}

void JobRun::reportObstacles() {
  std::vector<Notice> obstacles;
  bool anyRan = false;
  for (const Slot& slot : slots_) {
    if (!slot.selected) continue;
    anyRan = anyRan || slot.finding->analysis != nullptr;
    if (slot.finding->analysis) continue;
    Notice& obstacle = obstacles.emplace_back(slot.finding->obstacle);
    obstacle.cause = tr("{} cannot run: {}", "{} 无法运行：{}", slot.info->name, obstacle.cause);
  }
  notices_.insert(notices_.end(), obstacles.begin(), obstacles.end() - (anyRan ? 0 : 1));
  if (!anyRan) throw Error(obstacles.back().cause, obstacles.back().remedy, obstacles.back().file);
}

void JobRun::note(TaskResult& result) {
  std::move(result.notices.begin(), result.notices.end(), std::back_inserter(notices_));
  for (Address& address : result.mailed) {
    slots_[address.analysis].keysByRound[address.round].insert(std::move(address.key));
  }
}

bool JobRun::takesEncoded(const Slot& slot) const {
  const auto readsItsTables = [&](const Slot& other) {
    return !other.info->readsTables.empty() &&
           std::ranges::count(other.info->after, slot.info->name) > 0;
  };
  return slot.selected && request_.sink != nullptr && request_.sink->takesEncoded() &&
         std::ranges::none_of(slots_, readsItsTables);
}

void JobRun::storeRowsOf(Slot& slot, Output& output) {
  for (Table& rows : output.tables) store(slot, std::move(rows));
  if (output.encoded) request_.sink->appendEncoded(*output.encoded);
}

void JobRun::store(Slot& slot, Table rows) {
  const std::string& name = rows.schema().name;
  if (slot.selected && request_.sink != nullptr) request_.sink->append(rows);
  const bool keepsAll = slot.selected && request_.sink == nullptr;
  if (!keepsAll && !keptTables_.contains(name)) return;
  for (Table& kept : slot.finding->tables) {
    if (kept.schema().name == name) return kept.append(rows);
  }
  slot.finding->tables.push_back(std::move(rows));
}

void JobRun::emit(Table rows) {
  store(slots_[current_], std::move(rows));
}

void JobRun::notify(Notice notice) {
  // What follows from a file that could not be read is no second failure.
  const auto explains = [&](const Notice& earlier) {
    return earlier.rank == notice.rank && earlier.severity == Severity::Unreadable &&
           !earlier.file.empty();
  };
  if (notice.severity == Severity::Unreadable && notice.rank && notice.file.empty() &&
      std::ranges::any_of(notices_, explains))
    notice.severity = Severity::Note;
  notices_.push_back(std::move(notice));
}

std::string JobRun::stageFile(std::string_view relative) {
  const bool isWritten = slots_[current_].selected && request_.sink != nullptr;
  return isWritten ? request_.sink->stageFile(relative) : "/dev/null";
}

const Finding& JobRun::finding(std::string_view analysis) const {
  const auto found = result_.findings.find(analysis);
  if (found == result_.findings.end()) {
    throw std::logic_error(slots_[current_].info->name + " is not after " + std::string(analysis));
  }
  return found->second;
}

std::vector<std::string> JobRun::keys(int round) const {
  const auto& keysByRound = slots_[current_].keysByRound;
  const auto found = keysByRound.find(round);
  if (found == keysByRound.end()) return {};
  return {found->second.begin(), found->second.end()};
}

void JobRun::runForCurrent(const Phase& phase, std::size_t count,
                           const std::function<Assignment(std::size_t)>& assignment,
                           const std::function<void(Message)>& onReply) {
  engine_.scheduler_.run(phase, count, assignment, [&](TaskResult task) {
    note(task);
    storeRowsOf(slots_[current_], task.outputs[0]);
    for (Message& reply : task.outputs[0].toRoot) onReply(std::move(reply));
  });
}

void JobRun::combine(std::span<const std::string> keys, const Bytes& request, int round,
                     const std::function<void(Message)>& onReply) {
  const Scheduler& scheduler = engine_.scheduler_;
  const auto assignment = [&](std::size_t i) {
    return Assignment{{.key = keys[i]}, scheduler.only(ownerOf(keys[i], scheduler.processCount()))};
  };
  runForCurrent({Work::Combine, id_, static_cast<int>(current_), round, {}, request}, keys.size(),
                assignment, onReply);
}

std::vector<Message> JobRun::revisit(std::span<const int> ranks, Parts parts,
                                     const Bytes& request) {
  std::vector<const CatalogEntry*> entries;
  for (const int rank : ranks) {
    if (rankInfo(rank) == nullptr) continue;
    entries.push_back(
        &*std::partition_point(catalog_.begin(), catalog_.end(),
                               [&](const CatalogEntry& e) { return e.dump.rank < rank; }));
  }
  std::vector<Message> replies;
  runForCurrent(
      {Work::Revisit, id_, static_cast<int>(current_), 0, parts, request}, entries.size(),
      [&](std::size_t i) {
        return Assignment{{.dump = entries[i]->dump}, entries[i]->readers};
      },
      [&](Message reply) { replies.push_back(std::move(reply)); });
  return replies;
}

Finding JobRun::analyseOther(const Settings& asked, std::string_view analysis) {
  // An analysis makes a baseline's settings from its own, by changing the input.
  Settings settings = asked;
  const Settings& own = request_.settings;
  if (settings.input != own.input && settings.moreInputs == own.moreInputs)
    settings.moreInputs.clear();
  if (settings.input != own.input && settings.capture == own.capture) settings.capture.clear();
  std::vector<Notice> notices;
  JobResult other;
  renamingOptions(settings.optionNames, [&] {
    const Catalog catalog = engine_.discover(settings, notices);
    other = engine_.run(catalog, {settings, {std::string(analysis)}}, notices);
  });
  for (Notice& notice : notices) {
    if (notice.file.empty()) notice.file = settings.input;
    renameOptions(notice, settings.optionNames);
    notify(std::move(notice));
  }
  return std::move(other.findings.find(analysis)->second);
}

void JobRun::say(Text line) {
  if (!slots_[current_].selected) return;
  if (!std::exchange(currentHasSpoken_, true)) result_.summary.emplace_back();
  result_.summary.push_back(std::move(line));
}

void JobRun::tellAgent(std::string key, std::string json) {
  if (slots_[current_].selected) result_.agentMessage.emplace_back(std::move(key), std::move(json));
}

}  // namespace rankscope::engine
