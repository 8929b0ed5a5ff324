#include "simulate/program.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

namespace rankscope::simulation {
namespace {

/// A chunk's gradients and parameters travel in this many buckets.
constexpr int kBuckets = 2;

constexpr Synchronize kReadScalar{"aten::item", "aclrtSynchronizeStreamWithTimeout"};
constexpr Synchronize kDrainDevice{"npu::synchronize", "aclrtSynchronizeDeviceWithTimeout"};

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

class ProgramBuilder {
 public:
  ProgramBuilder(const Scenario& scenario, const Transformer& model, int stage)
      : scenario_(scenario), model_(model), stage_(stage) {
    for (int chunk = 0; chunk < scenario.chunks; ++chunk) chunks_.push_back(chunkOf(chunk));
  }

  Program build() {
    emit(bufferKernel("aten::zero_", "aclnnInplaceZero", "ZerosLike", parameters(), 1));
    for (const auto& item : scheduleOf(scenario_, stage_)) {
      std::visit([this](const auto& what) { perform(what); }, item);
    }
    microbatch_ = 0;
    finishGradients();
    scope(ScopeStyle::MarkPair, "optimizer", [&] {
      scope(ScopeStyle::RecordFunction, "Optimizer.step#AdamW.step", [&] { optimize(); });
    });
    report();
    return std::move(program_);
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

  int position() const { return static_cast<int>(program_.instructions.size()); }

  void emit(Action action) {
    if (auto* op = std::get_if<Communicate>(&action)) {
      op->index = program_.opsOfRole.at(static_cast<std::size_t>(op->role))++;
    }
    program_.instructions.push_back({std::move(action), microbatch_, backward_});
  }

  void scope(ScopeStyle style, std::string_view label, const auto& body) {
    const bool recorded = style == ScopeStyle::RecordFunction || scenario_.mstx;
    if (recorded) emit(Scope{style, label, true});
    body();
    if (recorded) emit(Scope{style, label, false});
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
      for (const Operation* operation : chunk.operations) {
        positions.push_back(position());
        for (const Action& action : operation->forward) emit(action);
      }
    });
    if (chunk.computesLoss && scenario_.data > 1) emit(scalars(Role::Data, OpKind::AllReduce, 2));
  }

  void loadBatch() {
    constexpr int kTokenBytes = 8;
    emit(LoadData{});
    emit(CopyMemory{"acl_memcpy_host_to_device"});
    if (scenario_.tensor == 1) return;
    emit(Communicate{.role = Role::Tensor,
                     .kind = OpKind::Broadcast,
                     .dataType = "INT64",
                     .bytesPerToken = kTokenBytes});
  }

  void backward(const Pass& pass) {
    const Chunk& chunk = chunks_[pass.chunk];
    const auto positions = forwardPositions_.extract({pass.chunk, pass.microbatch});
    const bool reduces =
        scenario_.overlapGradients && pass.microbatch == scenario_.microbatches - 1;
    const int count = static_cast<int>(chunk.operations.size());
    backward_ = true;
    for (int i = count - 1; i >= 0; --i) {
      for (Action action : chunk.operations[i]->backward) {
        if (auto* kernel = std::get_if<RunKernel>(&action))
          kernel->differentiates = positions.mapped()[i];
        emit(std::move(action));
      }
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
    const std::int64_t owned = parameters() / scenario_.data;
    emit(bufferKernel("aten::linalg_vector_norm", "aclnnLinalgVectorNorm", "LpNormV2", owned, 1));
    agree(OpKind::AllReduce, 1);
    emit(bufferKernel("aten::mul_", "aclnnInplaceMuls", "Mul", owned, 2));
    emit(bufferKernel("npu::npu_apply_adam_w", "aclnnApplyAdamWV2", "ApplyAdamWV2", owned, 4));
    emit(bufferKernel("aten::copy_", "aclnnInplaceCopy", "Cast", owned, 1));
    moveAllBuckets(OpKind::AllGather);
  }

  /// The exit flag and the timers that the training loop logs.
  void report() {
    constexpr int kTimers = 24;
    agree(OpKind::AllReduce, 1);
    agree(OpKind::AllGather, std::int64_t{kTimers} * scenario_.ranks());
  }

  static Communicate scalars(Role role, OpKind kind, std::int64_t count) {
    return {.role = role, .kind = kind, .dataType = "FP32", .fixedBytes = 4 * count};
  }

  /// A few numbers that all ranks pool, and that the host then reads.
  void agree(OpKind kind, std::int64_t count) {
    if (scenario_.ranks() > 1) emit(scalars(Role::World, kind, count));
    emit(CopyMemory{"acl_memcpy_device_to_host"});
    emit(kReadScalar);
  }

  const Scenario& scenario_;
  const Transformer& model_;
  int stage_;
  std::vector<Chunk> chunks_;
  /// By chunk and microbatch, where each operation's forward actions begin.
  std::map<std::pair<int, int>, std::vector<int>> forwardPositions_;
  int microbatch_ = 0;
  bool backward_ = false;
  Program program_;
};

}  // namespace

Program programOf(const Scenario& scenario, const Transformer& model, int stage) {
  return ProgramBuilder(scenario, model, stage).build();
}

}  // namespace rankscope::simulation
