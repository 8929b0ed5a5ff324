// Gradients and parameters that travel while the devices wait.
#include <algorithm>
#include <numeric>

#include "diagnosis/budget/axes.hpp"
#include "diagnosis/budget/proposal.hpp"
#include "diagnosis/judge/imbalances.hpp"

namespace rankscope::diagnosis {
namespace {

/// A backward pass multiplies twice for each product of the forward pass.
constexpr double kBackwardShare = 2.0 / 3;

/// On the group's mean rank, in the mean step.
Buckets bucketsOf(Index group, Flow flow, const Job& job) {
  Buckets sum;
  for (const auto& entry : job.steps)
    sum += entry.second.transfers[group].buckets[static_cast<std::size_t>(flow)];
  const auto count =
      static_cast<double>(job.steps.size() * job.peers.groups[group].reporting.size());
  return {sum.time / count, sum.background / count, sum.last / count, sum.ownBetween / count,
          sum.megabytes / count};
}

/// Without a pipeline to count them in: every matmul runs a multiple of that many times.
std::int64_t microbatchesOf(const KernelFeatures* kernels) {
  std::int64_t divisor = 0;
  if (kernels == nullptr) return 1;
  for (const KindTiming& row : kernels->steps.rbegin()->second.timings) {
    if (kernels->kinds[row.kind].operations > 0) divisor = std::gcd(divisor, row.timing.count);
  }
  return std::max<std::int64_t>(1, divisor);
}

class OverlapProposer {
 public:
  OverlapProposer(const Job& job, const Sample& sample)
      : job_(job),
        sample_(sample),
        rules_(job.rules["opportunities"]),
        bubble_(measureBubble(job)) {}

  std::optional<Proposal> propose(Flow flow) {
    edit_ = {};
    ranks_.clear();
    widest_ = {};
    for (Index group = 0; std::cmp_less(group, job_.peers.recordedGroups); ++group) {
      if (!joinsReplicas(job_.peers.groups[group], job_.peers) || !add(group, flow)) continue;
      // Sharded parameters are gathered ahead by the same means.
      if (flow == Flow::Reduce && isSharded_) add(group, Flow::Gather);
    }
    if (widest_.time - widest_.left < leastGain(job_)) return std::nullopt;
    return flow == Flow::Reduce ? ofGradients() : ofParameters();
  }

 private:
  struct Exposure {
    double time = 0;
    double left = 0;  ///< once it is overlapped
  };

  /// Buckets leave evenly over the last backward pass, and the last one only after it. Parameters
  /// arrive likewise under the first forward pass.
  bool add(Index index, Flow flow) {
    const Group& group = job_.peers.groups[index];
    const auto rank = std::ranges::find_if(group.reporting,
                                           [&](int own) { return job_.peers.roles.contains(own); });
    if (rank == group.reporting.end()) return false;
    const Buckets buckets = bucketsOf(index, flow, job_);
    if (buckets.time < leastGain(job_) ||
        buckets.background > rules_["overlapped"].number() * buckets.time)
      return false;
    const double compute =
        job_.meanOf(*rank, &RankMeasure::computing) + job_.meanOf(*rank, &RankMeasure::idle);
    const bool isSharded = buckets.ownBetween > rules_["sharded"].number() * compute;
    // Ops between the layers may as well be those of a tensor-parallel group.
    if (isSharded && axisOf(group) != "dp" && group.role.empty()) return false;
    isSharded_ = isSharded;

    const auto passes = isSharded ? 1.0
                        : bubble_ ? std::max(1, bubble_->microbatches)
                                  : static_cast<double>(microbatchesOf(sample_.kernelsFor(*rank)));
    const double window = timeInPasses(*rank, index) / passes *
                          (flow == Flow::Reduce ? kBackwardShare : 1 - kBackwardShare);
    double last = buckets.last;
    // A job that does not overlap may move all at once, and would then cut it into buckets.
    if (last > (1 - rules_["overlapped"].number() / 2) * buckets.time && buckets.megabytes > 0)
      last *= std::min(1.0, rules_["bucket_mb"].number() / buckets.megabytes);
    const double left = std::max(last, buckets.time - window * (1 - last / buckets.time));
    edit_.flowScales[{index, flow}] = left / buckets.time;
    ranks_.insert(group.reporting.begin(), group.reporting.end());
    if (buckets.time - left > widest_.time - widest_.left) widest_ = {buckets.time, left};
    return true;
  }

  /// With the layers' own transfers, under which a bucket travels just as well.
  double timeInPasses(int rank, Index group) const {
    const double inPipeline = job_.meanOf(rank, &RankMeasure::passTime);
    if (inPipeline > 0) return inPipeline;
    return std::max(0.0, job_.meanOf(rank, &RankMeasure::period) -
                             job_.meanOf(rank, &RankMeasure::waitingSuffered) -
                             bucketsOf(group, Flow::Reduce, job_).time -
                             bucketsOf(group, Flow::Gather, job_).time);
  }

  Proposal proposal(std::string detail, Text loss, Text remedy) const {
    return {.opportunity = {.kind = OpportunityKind::Overlap,
                            .detail = std::move(detail),
                            .ranks = {ranks_.begin(), ranks_.end()},
                            .evidence = {tr("They take up to {:.1f} ms a step with no kernel "
                                            "running; {:.1f} ms of that could not be hidden.",
                                            "该通信每迭代最多 {:.1f} ms，其间没有算子运行；其中 "
                                            "{:.1f} ms 无法被掩盖。",
                                            msFromNs(widest_.time), msFromNs(widest_.left))},
                            .remedy = std::move(remedy)},
            .edit = edit_,
            .loss = std::move(loss),
            .change = tr("Moving them under compute", "与计算重叠后，")};
  }

  Proposal ofGradients() const {
    const Text remedy =
        isSharded_ ? tr("Prefetch each layer's parameters, and reduce its gradients on a stream of "
                        "their own.",
                        "请预取各层参数，并在独立的流上规约其梯度。")
        : usesMegatron(job_) ? tr("Pass --overlap-grad-reduce.", "请添加 --overlap-grad-reduce。")
                             : tr("Reduce the gradients in buckets, during the backward pass.",
                                  "请在反向传播过程中分桶规约梯度。");
    return proposal("gradients",
                    tr("The devices wait while gradients are reduced.", "规约梯度时设备在等待。"),
                    remedy);
  }

  Proposal ofParameters() const {
    return proposal("parameters",
                    tr("The devices wait while parameters are gathered.", "收集参数时设备在等待。"),
                    usesMegatron(job_) && !isSharded_
                        ? tr("Pass --overlap-param-gather.", "请添加 --overlap-param-gather。")
                        : tr("Gather each layer's parameters while the layer before it runs.",
                             "请在前一层计算时收集下一层的参数。"));
  }

  const Job& job_;
  const Sample& sample_;
  const Rule& rules_;
  const std::optional<Bubble> bubble_;
  Edit edit_;
  std::set<int> ranks_;
  Exposure widest_;
  bool isSharded_ = false;
};

}  // namespace

std::vector<Proposal> proposeOverlap(const Job& job, const Sample& sample) {
  OverlapProposer proposer(job, sample);
  // Megatron overlaps the parameters only together with the gradients.
  for (const Flow flow : {Flow::Reduce, Flow::Gather}) {
    if (std::optional<Proposal> proposal = proposer.propose(flow)) return {std::move(*proposal)};
  }
  return {};
}

}  // namespace rankscope::diagnosis
