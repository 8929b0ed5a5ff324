#include "diagnosis/step/step_owner.hpp"

#include <mutex>

#include "diagnosis/step/graph_store.hpp"
#include "diagnosis/step/replay.hpp"
#include "diagnosis/step/seam.hpp"
#include "diagnosis/step/shard_thread.hpp"
#include "diagnosis/step/timelines.hpp"

namespace rankscope::diagnosis {
namespace {

/// A message that is passed on as it is.
struct Verbatim {
  std::string_view bytes;

  void save(auto& archive) const { archive(cereal::binary_data(bytes.data(), bytes.size())); }
};

/// Passes a rank's mail on to its shard of each step, and tells the root which steps it has.
void deal(const Inbox& mail, int edition, const Sharding& sharding, WorkerEmitter& out) {
  std::vector<StepId> steps;
  mail.take(edition, [&](const Message& message) {
    const auto [step, rank, holdsTimeline] = message.as<Envelope>();
    out.toOwner(ShardKey{step, sharding.shardOf(rank)}.text(sharding.count),
                Verbatim{message.bytes}, holdsTimeline ? timelinesRound(edition) : kStepsRound);
    if (!holdsTimeline) steps.push_back(step);
  });
  out.toRoot(steps);
}

Timelines timelinesIn(const Inbox& mail, int edition) {
  Timelines timelines;
  mail.read(timelinesRound(edition), [&](const Message& message) {
    auto [envelope, timeline] = message.as<std::pair<Envelope, Timeline>>();
    timelines[envelope.rank] = std::move(timeline);
  });
  return timelines;
}

/// In the order of their senders' shards.
std::vector<Bytes> lettersIn(const Inbox& mail, int round) {
  std::map<int, Bytes> byShard;
  mail.take(round, [&](const Message& message) {
    byShard[ShardKey::parse(message.key).shard] = message.as<Bytes>();
  });
  std::vector<Bytes> letters;
  letters.reserve(byShard.size());
  for (auto& entry : byShard) letters.push_back(std::move(entry.second));
  return letters;
}

/// Builds the shard's graph from its ranks' steps.
StepReport survey(const Inbox& mail, const StepRequest& request, BuiltStep& built) {
  Graph& graph = built.graph;
  Unjoined unjoined;
  graph.ops.reserve(mail.bytesIn(kStepsRound) / sizeof(StepOp));
  unjoined.names.reserve(graph.ops.capacity());
  mail.take(kStepsRound, [&](const Message& message) {
    auto [envelope, step] = message.as<std::pair<Envelope, RankStep>>();
    addTrack(envelope.rank, std::move(step), request.peers, graph, unjoined);
  });
  const Seam seam = gatherSeam(graph, unjoined, request.sharding);
  std::vector<GroupStep> groups = joinTracks(graph, std::move(unjoined), request.peers);
  findUsualTransfers(graph, seam.positions);
  StepReport traffic = measureTraffic(graph, std::move(groups), request.peers);
  shareSeam(seam, graph);

  const bool isFirst = ShardKey::parse(mail.key).step == request.firstStep;
  const Timelines recorded = timelinesIn(mail, request.edition);
  if (isFirst) built.norms = fitTimelines(graph, {}, {});
  if (!isFirst || alignStarts(graph, built.norms) || graph.shards.any(!recorded.empty()))
    built.norms = fitTimelines(graph, recorded, request.lenders);
  return traffic;
}

}  // namespace

class StepOwner::State {
 public:
  void answer(const Gathered& task, WorkerEmitter& out) {
    switch (errandIn(task.round)) {
      case Errand::Deal:
        return deal(task.inbox, task.round, requestOf(task.request)->sharding, out);
      case Errand::Start:
        return start(task.inbox, requestOf(task.request), out);
      case Errand::Resume:
        return resume(task.inbox, lettersIn(task.inbox, task.round), task.round + 1, out);
    }
  }

 private:
  void start(const Inbox& mail, const std::shared_ptr<const StepRequest>& request,
             WorkerEmitter& out) {
    if (request->sharding.count == 1) return work(mail, *request, Shards())(out);

    shrinkIfLarge(request->sharding.opsPerStep);
    auto thread = std::make_unique<ShardThread>(
        ShardKey::parse(mail.key), request->sharding.count,
        [this, mail, request](const Shards& shards) { return work(mail, *request, shards); });
    {
      const std::lock_guard lock(mutex_);
      threads_[mail.key] = std::move(thread);
    }
    resume(mail, {}, request->firstRound, out);
  }

  /// A request holds every step's edits, so it is unpacked once for all of them.
  std::shared_ptr<const StepRequest> requestOf(std::string_view bytes) {
    const std::lock_guard lock(mutex_);
    if (!request_ || request_->serial != unpack<int>(bytes))
      request_ = std::make_shared<const StepRequest>(unpack<StepRequest>(bytes));
    return request_;
  }

  void resume(const Inbox& mail, std::vector<Bytes> letters, int round, WorkerEmitter& out) {
    std::unique_lock lock(mutex_);
    auto thread = threads_.extract(mail.key);
    lock.unlock();
    if (thread.mapped()->resume(std::move(letters), round, out)) return;
    lock.lock();
    threads_.insert(std::move(thread));
  }

  /// What every shard of a step does for a request.
  std::function<void(WorkerEmitter&)> work(const Inbox& mail, const StepRequest& request,
                                           const Shards& shards) {
    const auto built = request.whatIf ? graphs_.take(mail) : graphs_.makeNew(mail, request.edition);
    Graph& graph = built->graph;
    graph.shards = shards;
    StepReply reply{StepReport()};
    bool hasChanged = true;
    if (request.whatIf) {
      const Timelines recorded = timelinesIn(mail, request.edition);
      hasChanged = shards.any(!recorded.empty());
      if (hasChanged) built->norms = fitTimelines(graph, recorded, request.lenders);
      reply.replayed = replay(graph, built->norms, ShardKey::parse(mail.key).step, *request.whatIf);
    } else {
      reply.report = survey(mail, request, *built);
    }
    if (hasChanged) {
      StepReport& own = *reply.report;
      measureRanks(graph, built->norms, request.peers, own);
      std::vector<StepReport> reports = shards.gather(std::exchange(own, {}));
      if (shards.isHub()) own = wholeOf(std::move(reports), request.peers);
    } else {
      reply.report.reset();
    }
    return [this, mail, built, hasChanged, ops = request.sharding.opsPerStep,
            reply = std::move(reply)](WorkerEmitter& out) {
      if (built->graph.shards.isHub()) out.toRoot(reply);
      if (hasChanged) graphs_.put(mail, built, ops, out);
    };
  }

  std::mutex mutex_;
  std::shared_ptr<const StepRequest> request_;
  GraphStore graphs_;
  std::map<std::string, std::unique_ptr<ShardThread>> threads_;  ///< that wait for letters
};

StepOwner::StepOwner() : state_(std::make_unique<State>()) {}
StepOwner::~StepOwner() = default;

void StepOwner::answer(const Gathered& task, WorkerEmitter& out) {
  state_->answer(task, out);
}

}  // namespace rankscope::diagnosis
