// Collectives that took unusually long to transmit, for their type, size and number of ranks.
//
// The collectives are visited twice: to pool their transmit times by bucket, and to list the ops
// of the buckets that turned out to have an outlier.
#include <algorithm>
#include <cereal/types/tuple.hpp>
#include <limits>
#include <map>

#include "rankscope/columns.hpp"
#include "rankscope/instances.hpp"
#include "rankscope/pooled.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/registry.hpp"
#include "recipes/communication/blame.hpp"
#include "recipes/communication/outliers.hpp"
#include "recipes/communication/top_count.hpp"

namespace rankscope::recipes {
namespace {

const Schema kSum = declareTable({
    .name = "SlowLinkSum",
    .meaning = "The transmit times of a bucket of like ops that has an outlier",
    .columns = joined(
        {{{"opTypeRelatedRanksDataSize", ColumnType::Text, "",
           "The bucket: op type, number of ranks, `_` and bytes, as `hcom_allReduce_2_400`"}},
         statisticsColumns(),
         {{"offsetRatio", ColumnType::Real, "", "The furthest time from the mean, in deviations"},
          rankColumn("maxRank", "The rank on which the longest was measured"),
          rankColumn("minRank", "The rank on which the shortest was measured")}}),
    .textFile = "SlowLink/slow_link_sum.csv",
    .plotted = "offsetRatio",
});

const Schema kOps = declareTable({
    .name = "SlowLinkOps",
    .meaning = "A rank's op in a bucket that has an outlier",
    .columns = {rankColumn("rankId"),
                {"groupName", ColumnType::Text, "", "The group's id"},
                {"communicationTime", ColumnType::Integer, "ns", "The op's duration on this rank"},
                {"opName", ColumnType::Text, "", "The op"},
                {"opType", ColumnType::Text, "", "Its type"},
                {"dataType", ColumnType::Text, "", "The type of its elements"},
                {"dataSize", ColumnType::Integer, "bytes", "Their number times their width"},
                {"transmitTime", ColumnType::Integer, "ns", "Its shortest duration on any rank"},
                {"relatedRanks", ColumnType::Integer, "", "The ranks that recorded it"}},
    .textFile = "SlowLink/slow_link_ops.csv",
    .plotted = "transmitTime",
});

/// Op type, number of ranks and bytes.
using BucketKey = std::tuple<std::string, std::int64_t, std::int64_t>;

std::optional<std::int64_t> bytesOf(std::int64_t count, std::string_view dataType) {
  const std::optional<int> width = bytesPerElement(dataType);
  if (!width || count < 0 || count > std::numeric_limits<std::int64_t>::max() / *width) return {};
  return count * *width;
}

/// Calls `visit(collective, op, bucket, shortest)` for each op of known size.
void forEachSizedOp(const Received<RankOps>& received, const auto& visit) {
  forEachInstance(received, [&](const Instance& collective) {
    const Participant& shortest = collective.shortest();
    for (const Participant& op : collective.participants) {
      const std::optional<std::int64_t> bytes = bytesOf(op.count, op.dataType);
      if (!bytes) continue;
      visit(collective, op, BucketKey(op.type, std::ssize(collective.participants), *bytes),
            shortest);
    }
  });
}

struct Bucket {
  Statistics transmit{};
  int minRank = std::numeric_limits<int>::max();
  int maxRank = std::numeric_limits<int>::max();

  double offsetRatio() const {
    return std::max(transmit.max - transmit.mean, transmit.mean - transmit.min) /
           transmit.sampleDeviation().value_or(1);
  }
  void offerHolder(const Participant& shortest) {
    const auto time = static_cast<double>(shortest.duration());
    if (time == transmit.min) minRank = std::min(minRank, shortest.rank);
    if (time == transmit.max) maxRank = std::min(maxRank, shortest.rank);
  }
  void serialize(auto& archive) { archive(transmit, minRank, maxRank); }
};
using Buckets = std::map<BucketKey, Bucket>;

struct OpCounts {
  std::size_t sized = 0;
  std::size_t unsized = 0;

  void serialize(auto& archive) { archive(sized, unsized); }
};

void poolTransmitTimes(const Received<RankOps>& received, const PoolChannel& channel,
                       WorkerEmitter& out) {
  std::map<BucketKey, std::vector<Ns>> times;
  forEachSizedOp(received, [&](const Instance& /*collective*/, const Participant& /*op*/,
                               const BucketKey& bucket, const Participant& shortest) {
    times[bucket].push_back(shortest.duration());
  });
  SamplePool pool;
  for (const auto& [bucket, durations] : times) {
    const auto& [type, ranks, bytes] = bucket;
    pool.add({type, std::to_string(ranks), std::to_string(bytes)}, durations);
  }
  channel.send(pool, out);
}

/// Returns `flagged`, with the ranks that hold each bucket's extremes among these ops.
Buckets listOps(const Received<RankOps>& received, Buckets flagged, WorkerEmitter& out) {
  Table ops(kOps);
  forEachSizedOp(received, [&](const Instance& collective, const Participant& op,
                               const BucketKey& bucket, const Participant& shortest) {
    const auto found = flagged.find(bucket);
    if (found == flagged.end()) return;
    found->second.offerHolder(shortest);
    ops.add(op.rank, collective.groupId, op.duration(), op.name, op.type, op.dataType,
            std::get<2>(bucket), shortest.duration(), collective.participants.size());
  });
  out.emit(std::move(ops));
  return flagged;
}

void checkSizes(Cluster& cluster) {
  OpCounts total;
  for (const Message& rank : cluster.summaries()) {
    const auto counts = rank.as<OpCounts>();
    total = {total.sized + counts.sized, total.unsized + counts.unsized};
  }
  if (total.unsized == 0) return;
  if (total.sized == 0) {
    throw CannotRun(
        tr("the dumps give no op's count and data type", "数据中没有通信算子的数据量和类型"),
        tr("profile at Level1 or above, and keep the database or trace_view.json",
           "请使用 Level1 或更高级别采集，并保留数据库或 trace_view.json"));
  }
  cluster.notify({.severity = Severity::Note,
                  .cause = tr("slow_link leaves out {} ops of unknown count or data type",
                              "slow_link 忽略了 {} 个数据量或类型未知的算子", total.unsized)});
}

class SlowLink final : public Analysis {
 public:
  explicit SlowLink(const Settings& settings) : topNum_(settings.options.integer("top_num")) {}

  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    OpCounts counts;
    for (const CommOp& op : rank.commOps) {
      if (isPointToPoint(op.kind)) continue;
      ++(bytesOf(op.count, op.dataType.view()) ? counts.sized : counts.unsized);
    }
    out.toRoot(counts);
    sendCollectives(rank, Match::ByName, ops_, out);
  }

  void reduce(Cluster& cluster) override {
    constexpr std::size_t kBucketsShown = 3;
    checkSizes(cluster);
    cluster.emit(Table(kOps));
    std::size_t bucketCount = 0;
    const Buckets flagged = flaggedBuckets(cluster, bucketCount);
    cluster.say(tr("slow_link: {} of {} buckets of like collectives have an outlier",
                   "slow_link：{} 类集合通信（共 {} 类）的传输耗时存在异常值", flagged.size(),
                   bucketCount));

    std::vector<std::pair<BucketKey, Bucket>> worst(flagged.begin(), flagged.end());
    keepLargest(worst, topCount(topNum_, cluster),
                [](const auto& entry) { return entry.second.offsetRatio(); });
    Table sums(kSum);
    for (const auto& [key, bucket] : worst) {
      const auto& [type, ranks, bytes] = key;
      addRow(sums, fmt::format("{}{}_{}", type, ranks, bytes), bucket.transmit,
             bucket.offsetRatio(), bucket.maxRank, bucket.minRank);
      if (sums.rowCount() > kBucketsShown) continue;
      cluster.say(tr(
          "  {} of {} bytes among {} ranks: median {:.3f} ms, up to {:.3f} ms on rank {}",
          "  {}（{} 字节，{} 个 rank）：中位数 {:.3f} ms，最长 {:.3f} ms（rank {}）", type, bytes,
          ranks, msFromNs(bucket.transmit.median), msFromNs(bucket.transmit.max), bucket.maxRank));
    }
    cluster.emit(std::move(sums));
    cluster.say(seeTheVerdict());
  }

 private:
  /// Returns the buckets with an outlier, and counts all in `bucketCount`.
  Buckets flaggedBuckets(Cluster& cluster, std::size_t& bucketCount) const {
    Buckets flagged;
    const auto judge = [&](const Pooled& bucket) {
      ++bucketCount;
      const Statistics& times = bucket.statistics;
      const ThreeSigma usual(times);
      if (times.min == times.max || (usual.low <= times.min && times.max <= usual.high)) return;
      flagged[{bucket.key[0], std::stoll(bucket.key[1]), std::stoll(bucket.key[2])}].transmit =
          times;
    };
    poolTransmitTimes_.run(cluster);
    transmitTimes_.forEach(cluster, judge);
    if (flagged.empty()) return flagged;

    listOps_.forEach(cluster, flagged, [&](const Buckets& listed) {
      for (const auto& [key, seen] : listed) {
        Bucket& bucket = flagged[key];
        bucket.minRank = std::min(bucket.minRank, seen.minRank);
        bucket.maxRank = std::min(bucket.maxRank, seen.maxRank);
      }
    });
    return flagged;
  }

  std::int64_t topNum_;
  Channel<RankOps> ops_{*this};
  PoolChannel transmitTimes_{*this, Holders::Lowest};
  Combine<RankOps> poolTransmitTimes_{
      ops_, [this](const Received<RankOps>& received, WorkerEmitter& out) {
        poolTransmitTimes(received, transmitTimes_, out);
      }};
  Combine<RankOps, Buckets(Buckets)> listOps_{ops_, listOps};
};

const Registration<SlowLink> registration({
    .name = "slow_link",
    .category = "Communication",
    .summary = "Collectives whose transmit time stands out from others of their type and size",
    .needs = Part::CommOps,
    .wants = Part::CommOpDetails,
    .options = {topCountOption("How many buckets SlowLinkSum lists")},
    .tables = {kSum, kOps},
});

}  // namespace
}  // namespace rankscope::recipes
