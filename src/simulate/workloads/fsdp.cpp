// Fully sharded data parallelism. Each unit's parameters are gathered while the unit before it
// computes, and its gradients are scattered while the next one does.
#include <vector>

#include "simulate/workloads/program_builder.hpp"
#include "simulate/workloads/workloads.hpp"

namespace rankscope::simulation {
namespace {

class FsdpBuilder : ProgramBuilder {
 public:
  FsdpBuilder(const Scenario& scenario, const Transformer& model) : ProgramBuilder(scenario) {
    addUnit(model.embedding);
    for (int layer = 0; layer < scenario.layers; ++layer) addUnit(model.layer);
    addUnit(model.head);
  }

  Program build() {
    for (microbatch_ = 0; microbatch_ < scenario_.microbatches; ++microbatch_) {
      loadBatch();
      scope(ScopeStyle::DeviceRange, "forward_step", [&] { forward(); });
      scope(ScopeStyle::DeviceRange, "backward_step", [&] { backward(); });
    }
    microbatch_ = 0;
    emit(AwaitCommunication{});
    meetOnHosts();
    scope(ScopeStyle::MarkPair, "optimizer", [&] {
      scope(ScopeStyle::RecordFunction, "Optimizer.step#AdamW.step",
            [&] { update(parameters_ / scenario_.data); });
    });
    report();
    return finish();
  }

 private:
  struct Unit {
    const Block* block;
    RunKernel copyOut;  ///< from the gathered buffer into the parameters
    RunKernel copyIn;   ///< from the gradients into the buffer that is scattered
    std::vector<int> forwardPositions{};
  };

  void addUnit(const Block& block) {
    units_.push_back(
        {&block,
         bufferKernel("aten::split_with_sizes_copy", "aclnnSplitWithSize", "SplitV",
                      block.parameters, 1),
         bufferKernel("aten::_chunk_cat", "aclnnCat", "ConcatD", block.parameters, 1)});
    parameters_ += block.parameters;
  }

  void forward() {
    prefetch(units_.front());
    for (std::size_t i = 0; i < units_.size(); ++i) {
      Unit& unit = units_[i];
      unshard(unit);
      if (i + 1 < units_.size()) prefetch(units_[i + 1]);
      unit.forwardPositions.clear();
      for (const Operation& operation : unit.block->operations)
        unit.forwardPositions.push_back(runForward(operation));
    }
  }

  /// The last unit is still whole from the forward pass.
  void backward() {
    backward_ = true;
    for (std::size_t i = units_.size(); i-- > 0;) {
      const Unit& unit = units_[i];
      if (i + 1 < units_.size()) unshard(unit);
      if (i > 0) prefetch(units_[i - 1]);
      for (std::size_t k = unit.forwardPositions.size(); k-- > 0;)
        runBackward(unit.block->operations[k], unit.forwardPositions[k]);
      scope(ScopeStyle::RecordFunction, "FSDP::post_backward_reduce", [&] {
        emit(unit.copyIn);
        move(unit, OpKind::ReduceScatter);
      });
    }
    backward_ = false;
  }

  void prefetch(const Unit& unit) {
    scope(ScopeStyle::RecordFunction, "FSDP::all_gather", [&] { move(unit, OpKind::AllGather); });
  }

  void unshard(const Unit& unit) {
    scope(ScopeStyle::RecordFunction, "FSDP::all_gather_copy_out", [&] {
      emit(AwaitCommunication{.onlyPrefetch = true});
      emit(unit.copyOut);
    });
  }

  /// Both kinds are in BF16, and share one group and so one stream.
  void move(const Unit& unit, OpKind kind) {
    if (scenario_.data == 1) return;
    emit(Communicate{.role = Role::Data,
                     .kind = kind,
                     .fixedBytes = 2 * unit.block->parameters,
                     .overlapped = true});
  }

  std::vector<Unit> units_;
  std::int64_t parameters_ = 0;
};

}  // namespace

Program fsdpProgram(const Scenario& scenario, const Transformer& model) {
  return FsdpBuilder(scenario, model).build();
}

}  // namespace rankscope::simulation
