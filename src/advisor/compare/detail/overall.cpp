#include "advisor/compare/detail/overall.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "rankscope/kernel_work.hpp"
#include "rankscope/operators.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

bool hasAny(std::string_view lower, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return lower.find(word) != lower.npos; });
}

/// What a name says, be it an operator's, a kernel's or a kernel type's.
struct Traits {
  explicit Traits(Symbol name) : Traits(lowerCase(name.view())) {}

  bool isBackward;
  std::optional<ComputeClass> ofOperator;  ///< as if forward, as is the next
  std::optional<ComputeClass> ofType;
  bool isPagedAttention;
  bool isTensorMove;
  bool isConversion;
  bool isGpuCube;

 private:
  explicit Traits(const std::string& name)
      : isBackward(hasAny(name, {"bwd", "back", "grad"})),
        isPagedAttention(hasAny(name, {"pagedattention"})),
        isTensorMove(name.starts_with("aclnninplacecopy") && hasAny(name, {"tensormove"})),
        isConversion(hasAny(name, {"cast", "transdata", "transpose"})),
        isGpuCube(hasAny(name, {"gemm", "conv", "cutlass", "wgrad", "gemvx"})) {
    if (hasAny(name, {"flash_attention", "fusion_attention", "flashattn", "xformers_flash",
                      "efficient_attention", "flash2attn"})) {
      ofOperator = ComputeClass::AttentionForward;
    } else if (hasAny(name, {"aten::conv"})) {
      ofOperator = ComputeClass::ConvolutionForward;
    } else if (hasAny(name, {"aten::addmm", "aten::bmm", "aten::mm", "aten::matmul"})) {
      ofOperator = ComputeClass::Matmul;
    }
    if (hasAny(name, {"flashattention", "fusedinferattention"})) {
      ofType = ComputeClass::AttentionForward;
    } else if (name.starts_with("conv")) {
      ofType = ComputeClass::ConvolutionForward;
    } else if (hasAny(name, {"matmul"})) {
      ofType = ComputeClass::Matmul;
    }
  }
};

ComputeClass backwardOf(ComputeClass forward) {
  if (forward == ComputeClass::AttentionForward) return ComputeClass::AttentionBackward;
  return forward == ComputeClass::ConvolutionForward ? ComputeClass::ConvolutionBackward : forward;
}

class KernelSorter {
 public:
  KernelSorter(const RankProfile& rank, Convention convention)
      : rank_(rank), convention_(convention), traits_(rank.strings.size() + 1) {
    classifyOperators();
    for (const Task& task : rank.tasks) {
      const std::string_view type = task.type.view();
      if (type == "C_CORE_SQE") signals_.push_back(task.span.end);
      if (type == "KERNEL_AICORE" || type == "KERNEL_MIX_AIC")
        cubeStarts_.push_back(task.span.start);
    }
    std::ranges::sort(signals_);
  }

  void add(std::size_t row, Overall& overall) {
    const Kernel& kernel = rank_.kernels[row];
    const std::optional<bool> cube = usesCube(row);
    if (!cube) return;
    const auto addTo = [&](ComputeClass kind, bool isFirstPart) {
      auto& parts = overall.classes[static_cast<std::size_t>(kind)];
      (isFirstPart ? parts.first : parts.second).add(kernel.span.length());
    };
    const Traits& name = traitsOf(kernel.name);
    const Traits& type = traitsOf(kernel.type);
    if (type.isPagedAttention) return addTo(ComputeClass::PagedAttention, true);
    if (name.isTensorMove) return addTo(ComputeClass::TensorMove, true);
    if (kernel.frameworkCall != kNoRow) {
      if (const auto kind = operatorClasses_[kernel.frameworkCall]) return addTo(*kind, *cube);
    }
    if (!isGpu() && type.ofType) {
      return addTo(type.isBackward ? backwardOf(*type.ofType) : *type.ofType, true);
    }
    addTo(*cube ? ComputeClass::Cube : ComputeClass::Vector,
          *cube || (!isGpu() && name.isConversion));
  }

  /// The device signals the start and the end of each of its transfers.
  void addFused(std::size_t row, Overall& overall) const {
    const Kernel& kernel = rank_.kernels[row];
    const std::string_view name = kernel.typeOrName().view();
    auto fused = std::ranges::find(overall.fused, name, &Overall::Fused::name);
    if (fused == overall.fused.end()) fused = overall.fused.insert(fused, {std::string(name)});
    fused->timing.add(kernel.span.length());
    const auto time = [&](const char* counter) {
      return valueOf(rank_.counter(counter), row).value_or(0);
    };
    fused->computing += std::llround(std::max(time("aic_mac_time"), time("aic_mte2_time")) +
                                     time("aiv_total_time"));
    for (auto signal = std::ranges::lower_bound(signals_, kernel.span.start);
         signals_.end() - signal >= 2 && signal[1] <= kernel.span.end; signal += 2) {
      fused->communication += signal[1] - signal[0];
    }
  }

 private:
  bool isGpu() const { return rank_.info.producer == Producer::Gpu; }

  const Traits& traitsOf(Symbol name) {
    std::optional<Traits>& traits = traits_[name.index()];
    return traits ? *traits : traits.emplace(name);
  }

  /// The outermost operator of a class gives it to all inside.
  void classifyOperators() {
    const std::optional<ThreadId> backwardThread = backwardThreadOf(rank_);
    const Nesting nesting = nestEvents(rank_.frameworkCalls);
    operatorClasses_.resize(nesting.order.size());
    for (const Row row : nesting.order) {
      const FrameworkCall& call = rank_.frameworkCalls[row];
      std::optional<ComputeClass>& kind = operatorClasses_[row];
      if (nesting.parents[row] != kNoRow) kind = operatorClasses_[nesting.parents[row]];
      if (kind || !isOperator(call)) continue;
      const Traits& traits = traitsOf(call.name);
      kind = traits.ofOperator;
      const bool isOnBackwardThread =
          kind == ComputeClass::ConvolutionForward && call.thread == backwardThread;
      if (kind && (traits.isBackward || isOnBackwardThread)) kind = backwardOf(*kind);
    }
  }

  static std::optional<double> valueOf(const KernelCounter* counter, std::size_t row) {
    if (counter == nullptr || std::isnan(counter->values[row])) return std::nullopt;
    return counter->values[row];
  }

  /// Absent for a kernel that counts as `Other`.
  std::optional<bool> usesCube(std::size_t row) {
    const Kernel& kernel = rank_.kernels[row];
    if (isGpu()) return traitsOf(kernel.name).isGpuCube;
    const std::string_view core = kernel.core.view();
    if (convention_ == Convention::Traces &&
        (!kernel.type || core == "AI_CPU" || core.starts_with("DSA"))) {
      return std::nullopt;
    }
    if (const std::optional<double> time = valueOf(cubeTime_, row)) return *time > 0;
    if (!core.empty()) return core == "AI_CORE" || core == "MIX_AIC";
    return std::ranges::binary_search(cubeStarts_, kernel.span.start);
  }

  const RankProfile& rank_;
  Convention convention_;
  const KernelCounter* cubeTime_ = rank_.counter("aic_total_time");
  std::vector<std::optional<Traits>> traits_;                 ///< by symbol
  std::vector<std::optional<ComputeClass>> operatorClasses_;  ///< by framework call
  std::vector<Ns> signals_;                                   ///< ascending, as are the next
  std::vector<Ns> cubeStarts_;
};

struct GroupEvents {
  const CommOp* first = nullptr;
  std::vector<Interval> ops;
  std::vector<Interval> waits;
  std::vector<Interval> transfers;
  std::map<std::int32_t, std::string> lastTasks;  ///< by plane: R for a send, N for a wait

  /// A wait after RDMA sends is their time on the wire.
  void add(const CommTask& task) {
    const std::string_view type = task.type.view();
    std::string& last = lastTasks[task.plane];
    const bool isWait = type == "Notify_Wait";
    (isWait && !last.ends_with("RR") && !last.ends_with("RRNR") ? waits : transfers)
        .push_back(task.span);
    last += type == "RDMASend" ? 'R' : isWait ? 'N' : '-';
    if (last.size() > 4) last.erase(0, 1);
  }
};

std::vector<GroupEvents> groupsOf(const RankProfile& rank, std::optional<StepId> step) {
  std::vector<GroupEvents> groups;
  std::unordered_map<Symbol, std::size_t> places;
  for (const CommOp& op : rank.commOps) {
    if (!isIn(step, op)) continue;
    const auto [place, isNew] = places.try_emplace(op.group, groups.size());
    if (isNew) groups.emplace_back().first = &op;
    groups[place->second].ops.push_back(op.span);
  }
  for (const CommTask& task : rank.commTasks) {
    if (task.op != kNoRow && isIn(step, rank.commOps[task.op])) {
      groups[places.at(rank.commOps[task.op].group)].add(task);
    }
  }
  return groups;
}

/// Returns when any group communicates.
IntervalSet addGroups(const RankProfile& rank, std::optional<StepId> step, Convention convention,
                      const IntervalSet& computing, Overall& overall) {
  IntervalSet all;
  std::vector<IntervalSet> uncovered;
  for (GroupEvents& events : groupsOf(rank, step)) {
    const CommOp& op = *events.first;
    const IntervalSet time = IntervalSet(std::move(events.ops)) - computing;
    const IntervalSet waiting =
        IntervalSet(std::move(events.waits)) - IntervalSet(std::move(events.transfers));
    const GroupInfo* info = rank.metadata.groupByHash(op.group.view());
    // Older traces number their groups.
    const std::string id = op.groupId == op.group && convention == Convention::Traces
                               ? std::to_string(uncovered.size())
                               : std::string(op.groupId.view());
    const Overall::Group group{
        convention == Convention::Traces ? fmt::format("Group {} Communication", id) : id,
        info != nullptr ? info->role : "", time.length(), (time & waiting).length()};
    for (std::size_t i = 0; i < uncovered.size(); ++i) {
      const auto label = [](const Overall::Group& each) {
        return each.role.empty() ? each.name : each.role;
      };
      if (const Ns shared = (uncovered[i] & time).length(); shared > 0) {
        overall.overlaps.emplace_back(label(overall.groups[i]) + " & " + label(group), shared);
      }
    }
    overall.groups.push_back(group);
    all = all | time;
    uncovered.push_back(time);
  }
  return all;
}

bool isCopy(const Task& task) {
  const std::string_view type = task.type.view();
  return type.starts_with("MEMCPY") || type == "SDMA_SQE" || type == "PCIE_DMA_SQE";
}

}  // namespace

Overall overallOf(const RankProfile& rank, std::optional<StepId> step, Convention convention) {
  Overall overall;
  KernelSorter sorter(rank, convention);
  const std::vector<KernelClass> classes = classesOf(rank.kernels);
  std::vector<Interval> kernels;
  std::set<std::int32_t> streams;
  for (std::size_t row = 0; row < classes.size(); ++row) {
    if (classes[row] == KernelClass::Twin || !isIn(step, rank.kernels[row])) continue;
    kernels.push_back(rank.kernels[row].span);
    streams.insert(rank.kernels[row].stream);
    classes[row] == KernelClass::FusedMatmul ? sorter.addFused(row, overall)
                                             : sorter.add(row, overall);
  }
  const IntervalSet computing(std::move(kernels));
  const IntervalSet communication = addGroups(rank, step, convention, computing, overall);
  const IntervalSet busy = computing | communication;

  // The profiler's own account in an NPU's trace ends with the kernels and communication.
  const bool spansAllTasks =
      convention == Convention::Databases || rank.info.producer == Producer::Gpu;
  std::optional<Interval> whole;
  if (!busy.empty()) whole = busy.extent();
  for (const Task& task : rank.tasks) {
    if (task.role == TaskRole::Kernel) streams.insert(task.stream);
  }
  std::vector<Interval> copies;
  for (const Task& task : rank.tasks) {
    if (!isIn(step, task) || task.type.view().starts_with("PROFILING_")) continue;
    if (isCopy(task) && streams.contains(task.stream)) copies.push_back(task.span);
    if (whole && spansAllTasks) {
      whole = {std::min(whole->start, task.span.start), std::max(whole->end, task.span.end)};
    }
  }
  overall.whole = whole.value_or(Interval()).length();
  overall.computing = computing.length();
  overall.communication = communication.length();
  overall.copies =
      (IntervalSet(std::move(copies)) - busy).clippedTo(whole.value_or(Interval())).length();
  return overall;
}

}  // namespace rankscope::advisor
