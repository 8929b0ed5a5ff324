// Megatron-style training: tensor, pipeline and data parallelism, with a sharded optimizer.
#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "simulate/workloads/program_builder.hpp"
#include "simulate/workloads/workloads.hpp"

namespace rankscope::simulation {
namespace {

/// A chunk's gradients and parameters travel in this many buckets.
constexpr int kBuckets = 2;

/// The part of the model that one pass goes through.
struct Chunk {
  std::vector<const Operation*> operations{};
  std::int64_t parameters = 0;
  bool embeds = false;
  bool computesLoss = false;

  void append(const Block& block) {
    for (const Operation& operation : block.operations) operations.push_back(&operation);
    parameters += block.parameters;
  }
};

class MegatronBuilder : ProgramBuilder {
 public:
  MegatronBuilder(const Scenario& scenario, const Transformer& model, int stage)
      : ProgramBuilder(scenario), model_(model), stage_(stage) {
    for (int chunk = 0; chunk < scenario.chunks; ++chunk) chunks_.push_back(chunkOf(chunk));
  }

  Program build() {
    emit(bufferKernel("aten::zero_", "aclnnInplaceZero", "ZerosLike", parameters(), 1));
    for (const auto& item : scheduleOf(scenario_, stage_)) {
      std::visit([this](const auto& what) { perform(what); }, item);
    }
    microbatch_ = 0;
    meetOnHosts();
    finishGradients();
    scope(ScopeStyle::MarkPair, "optimizer", [&] {
      scope(ScopeStyle::RecordFunction, "Optimizer.step#AdamW.step", [&] { optimize(); });
    });
    report();
    return finish();
  }

 private:
  Chunk chunkOf(int index) const {
    Chunk chunk{.embeds = stage_ == 0 && index == 0,
                .computesLoss = stage_ == scenario_.pipeline - 1 && index == scenario_.chunks - 1};
    const int layers = scenario_.layers + (index == 0 && scenario_.heavyStage == stage_ ? 1 : 0);
    if (chunk.embeds) chunk.append(model_.embedding);
    for (int layer = 0; layer < layers; ++layer) chunk.append(model_.layer);
    if (chunk.computesLoss) chunk.append(model_.head);
    return chunk;
  }

  std::int64_t parameters() const {
    return std::accumulate(
        chunks_.begin(), chunks_.end(), std::int64_t{0},
        [](std::int64_t sum, const Chunk& chunk) { return sum + chunk.parameters; });
  }

  void perform(const Pass& pass) {
    microbatch_ = pass.microbatch;
    scope(ScopeStyle::DeviceRange, pass.backward ? "backward_step" : "forward_step",
          [&] { pass.backward ? backward(pass) : forward(pass); });
  }

  void forward(const Pass& pass) {
    const Chunk& chunk = chunks_[pass.chunk];
    if (chunk.embeds || chunk.computesLoss) loadBatch();
    std::vector<int>& positions = forwardPositions_[{pass.chunk, pass.microbatch}];
    scope(ScopeStyle::Module, "GPTModel", [&] {
      for (const Operation* operation : chunk.operations)
        positions.push_back(runForward(*operation));
    });
    if (chunk.computesLoss && scenario_.data > 1) emit(scalars(Role::Data, OpKind::AllReduce, 2));
  }

  void backward(const Pass& pass) {
    const Chunk& chunk = chunks_[pass.chunk];
    const auto positions = forwardPositions_.extract({pass.chunk, pass.microbatch});
    const bool reduces =
        scenario_.overlapGradients && pass.microbatch == scenario_.microbatches - 1;
    const int count = static_cast<int>(chunk.operations.size());
    backward_ = true;
    for (int i = count - 1; i >= 0; --i) {
      runBackward(*chunk.operations[i], positions.mapped()[i]);
      const bool fillsBucket = i * kBuckets % count < kBuckets;
      if (reduces && fillsBucket) moveBucket(chunk, OpKind::ReduceScatter);
    }
    backward_ = false;
  }

  void perform(const Exchange& exchange) {
    const auto post = [&](OpKind kind, Exchange legs) {
      const int shards = scenario_.sequenceParallel ? scenario_.tensor : 1;
      emit(Communicate{.role = Role::Pipeline,
                       .kind = kind,
                       .bytesPerToken = 2 * scenario_.hidden / shards,
                       .legs = std::move(legs)});
    };
    if (scenario_.batchedExchange) {
      post(OpKind::BatchSendRecv, exchange);
      emit(kDrainDevice);
      return;
    }
    // Even stages send first and odd stages receive first, so that neighbours cannot deadlock.
    Exchange legs = exchange;
    const auto turn = [&](const Leg& leg) {
      return std::pair(leg.gradient, leg.sends == (stage_ % 2 == 1));
    };
    std::sort(legs.begin(), legs.end(),
              [&](const Leg& a, const Leg& b) { return turn(a) < turn(b); });
    for (const Leg& leg : legs) post(leg.sends ? OpKind::Send : OpKind::Receive, {leg});
  }

  /// Gradients are scattered in FP32, and parameters gathered in BF16.
  void moveBucket(const Chunk& chunk, OpKind kind) {
    if (scenario_.data == 1) return;
    const bool gradients = kind == OpKind::ReduceScatter;
    emit(Communicate{.role = Role::Gradient,
                     .kind = kind,
                     .dataType = gradients ? "FP32" : "BFP16",
                     .fixedBytes = chunk.parameters / kBuckets * (gradients ? 4 : 2),
                     .overlapped = gradients && scenario_.overlapGradients});
  }

  void moveAllBuckets(OpKind kind) {
    for (const Chunk& chunk : chunks_) {
      for (int bucket = 0; bucket < kBuckets; ++bucket) moveBucket(chunk, kind);
    }
  }

  void finishGradients() {
    if (scenario_.overlapGradients) {
      emit(AwaitCommunication{});
    } else {
      moveAllBuckets(OpKind::ReduceScatter);
    }
    if (chunks_.front().embeds != chunks_.back().computesLoss) {
      emit(Communicate{.role = Role::Embedding,
                       .dataType = "FP32",
                       .fixedBytes = model_.embedding.parameters * 4});
    }
  }

  void optimize() {
    update(parameters() / scenario_.data);
    moveAllBuckets(OpKind::AllGather);
  }

  const Transformer& model_;
  int stage_;
  std::vector<Chunk> chunks_;
  /// By chunk and microbatch, where each operation's forward actions begin.
  std::map<std::pair<int, int>, std::vector<int>> forwardPositions_;
};

}  // namespace

Program megatronProgram(const Scenario& scenario, const Transformer& model, int stage) {
  return MegatronBuilder(scenario, model, stage).build();
}

}  // namespace rankscope::simulation
