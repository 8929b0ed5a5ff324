#include "simulate/workloads/transformer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace rankscope::simulation {
namespace {

constexpr int kHeadWidth = 128;
constexpr int kExpertsOfRank = 4;
constexpr int kBf16Bytes = 2;
constexpr int kFp32Bytes = 4;

struct Names {
  std::string op;
  std::string api;
  std::string type;
};

RunKernel run(KernelSpec spec) {
  return {std::make_shared<const KernelSpec>(std::move(spec))};
}

std::string repeated(const std::string& shape, int times) {
  std::string shapes = shape;
  for (int i = 1; i < times; ++i) shapes += ";" + shape;
  return shapes;
}

class BlockBuilder {
 public:
  explicit BlockBuilder(const Scenario& scenario)
      : scenario_(scenario),
        hidden_(scenario.hidden),
        decodes_(scenario.workload == Workload::Decode),
        splitsSequence_(scenario.sequenceParallel && scenario.tensor > 1) {}

  Block embedding() {
    const std::int64_t words = shard(scenario_.vocabulary);
    KernelSpec lookUp = streaming({"aten::embedding", "aclnnEmbedding", "GatherV2"}, hidden_, 1);
    lookUp.inputs = fmt::format("{},{};T;1", words, hidden_);
    KernelSpec gradient = streaming(
        {"EmbeddingBackward0", "aclnnEmbeddingDenseBackward", "EmbeddingDenseGradV2"}, hidden_, 1);
    gradient.outputs = fmt::format("{},{}", words, hidden_);
    gradient.work.fixed = 1.0 * words * hidden_ * kFp32Bytes;
    module("VocabParallelEmbedding", [&] {
      add(lookUp, gradient);
      leaveTensorParallel();
    });
    block_.parameters += words * hidden_;
    return std::move(block_);
  }

  Block layer() {
    module("TransformerLayer", [&] {
      normalize();
      module("SelfAttention", [&] { attention(); });
      addResidual();
      normalize();
      if (scenario_.expert > 1) {
        module("MoELayer", [&] { experts(); });
      } else {
        module("MLP", [&] { feedForward(); });
      }
      smallKernels();
      addResidual();
    });
    return std::move(block_);
  }

  Block head() {
    const std::int64_t words = shard(scenario_.vocabulary);
    normalize();
    module("ColumnParallelLinear", [&] { columnParallel(words); });
    decodes_ ? sample() : loss(words);
    return std::move(block_);
  }

 private:
  void sample() {
    if (scenario_.tensor > 1) {
      const Communicate logits{.role = Role::Tensor,
                               .kind = OpKind::AllGather,
                               .bytesPerToken = scenario_.vocabulary * kBf16Bytes};
      block_.operations.push_back({.forward = {logits}});
    }
    KernelSpec choice =
        streaming({"aten::argmax", "aclnnArgMax", "ArgMaxV2"}, scenario_.vocabulary, 1);
    choice.outputs = "T";
    block_.operations.push_back({.forward = {run(std::move(choice))}});
  }

  void loss(std::int64_t words) {
    const auto overLogits = [&](Names names) {
      KernelSpec spec = streaming(std::move(names), words, 1);
      spec.work.perToken *= 1.0 * kFp32Bytes / kBf16Bytes;
      spec.dataType = "FLOAT";
      return spec;
    };
    add(overLogits({"aten::to", "aclnnCast", "Cast"}),
        overLogits({"ToCopyBackward0", "aclnnCast", "Cast"}));
    add(overLogits({"aten::sub", "aclnnSub", "Sub"}),
        overLogits({"_VocabParallelCrossEntropyBackward", "aclnnInplaceMul", "Mul"}));
    block_.operations.push_back({.forward = {run(overLogits({"aten::exp", "aclnnExp", "Exp"}))}});
    if (scenario_.tensor > 1) {
      const Communicate sums{.role = Role::Tensor, .dataType = "FP32", .bytesPerToken = kFp32Bytes};
      block_.operations.push_back({.forward = {sums}});
    }
    block_.operations.push_back(
        {.forward = {run(overLogits({"aten::div", "aclnnDiv", "RealDiv"}))}});
  }

  std::int64_t shard(std::int64_t width) const { return width / scenario_.tensor; }

  void add(KernelSpec forward, KernelSpec backward) {
    block_.operations.push_back({{run(std::move(forward))}, {run(std::move(backward))}});
  }

  void module(std::string_view name, const auto& body) {
    if (scenario_.mstx) block_.operations.push_back({.forward = {Scope{.label = name}}});
    body();
    if (scenario_.mstx)
      block_.operations.push_back({.forward = {Scope{.label = name, .opens = false}}});
  }

  /// A vector kernel that reads `inputs` tensors with a row for each token, and writes one.
  static KernelSpec streaming(Names names, std::int64_t width, int inputs, char rows = 'T') {
    const std::string shape = fmt::format("{},1,{}", rows, width);
    return {.op = std::move(names.op),
            .api = std::move(names.api),
            .type = std::move(names.type),
            .inputs = repeated(shape, inputs),
            .outputs = shape,
            .work = {.perToken = 1.0 * (inputs + 1) * width * kBf16Bytes}};
  }

  /// The same between tensor-parallel regions, where the ranks may share out the tokens.
  KernelSpec onResidual(Names names, int inputs) const {
    KernelSpec spec = streaming(std::move(names), hidden_, inputs, splitsSequence_ ? 'S' : 'T');
    if (splitsSequence_) spec.work.perToken /= scenario_.tensor;
    return spec;
  }

  void normalize() {
    add(onResidual({"npu::npu_rms_norm", "aclnnRmsNorm", "RmsNorm"}, 1),
        onResidual({"NpuRmsNormBackward0", "aclnnRmsNormGrad", "RmsNormGrad"}, 2));
  }

  void addResidual() {
    add(onResidual({"aten::add", "aclnnAdd", "Add"}, 2),
        onResidual({"AddBackward0", "aclnnAdd", "Add"}, 2));
  }

  void smallKernels() {
    const std::array<Names, 4> kinds{{{"aten::mul", "aclnnMul", "Mul"},
                                      {"aten::to", "aclnnCast", "Cast"},
                                      {"aten::contiguous", "aclnnContiguous", "Slice"},
                                      {"aten::cat", "aclnnCat", "ConcatD"}}};
    for (int i = 0; i < scenario_.smallKernels / 2; ++i) {
      const KernelSpec spec = streaming(kinds.at(i % kinds.size()), shard(hidden_), 1);
      add(spec, spec);
    }
  }

  /// The product of the tokens' rows of width `in` with a matrix, and its two gradients.
  void linear(std::int64_t in, std::int64_t out, bool routed = false) {
    const std::string x = fmt::format("T,{}", in);
    const std::string y = fmt::format("T,{}", out);
    const std::string w =
        routed ? fmt::format("{},{},{}", kExpertsOfRank, in, out) : fmt::format("{},{}", out, in);
    const std::int64_t weights = in * out * (routed ? kExpertsOfRank : 1);
    const auto product = [&](std::string op, const std::string& a, const std::string& b,
                             const std::string& result) {
      return run({.op = std::move(op),
                  .api = routed ? "aclnnGroupedMatmulV4" : "aclnnMatmul",
                  .type = routed ? "GroupedMatmul" : "MatMulV3",
                  .core = Core::Cube,
                  .inputs = routed ? fmt::format("{};{};;;{}", a, b, kExpertsOfRank) : a + ";" + b,
                  .outputs = result,
                  .work = {.perToken = 2.0 * in * out},
                  .traffic = {.fixed = decodes_ ? 1.0 * weights * kBf16Bytes : 0},
                  .routed = routed});
    };
    const std::string op = routed ? "npu::npu_grouped_matmul" : "aten::matmul";
    block_.operations.push_back(
        {{product(op, x, w, y)}, {product("MatmulBackward0", y, w, x), product(op, y, x, w)}});
    block_.parameters += weights;
  }

  Communicate activations(Role role, OpKind kind) const {
    return {.role = role, .kind = kind, .bytesPerToken = hidden_ * kBf16Bytes};
  }

  /// If the scenario asks for it, makes one kernel of the last two operations' forward actions: a
  /// kernel and a collective, in either order.
  void fuseLastTwo(std::string_view op, std::string_view type) {
    if (!scenario_.fused) return;
    std::vector<Action>* computes = &block_.operations.end()[-2].forward;
    std::vector<Action>* moves = &block_.operations.back().forward;
    if (std::holds_alternative<Communicate>(computes->front())) std::swap(computes, moves);
    KernelSpec spec = *std::get<RunKernel>(computes->front()).spec;
    spec.op = op;
    spec.api = fmt::format("aclnn{}", type);
    spec.type = type;
    spec.core = spec.core == Core::Cube ? Core::MixedCube : Core::MixedVector;
    Communicate fused = std::get<Communicate>(moves->front());
    fused.fused = run(std::move(spec)).spec;
    *computes = {fused};
    moves->clear();
  }

  void rowParallel(std::int64_t in) {
    linear(in, hidden_);
    leaveTensorParallel();
    if (splitsSequence_) {
      fuseLastTwo("npu::npu_mm_reduce_scatter_base", "MatmulReduceScatter");
    } else if (scenario_.tensor > 1) {
      fuseLastTwo("npu::npu_mm_all_reduce_base", "MatmulAllReduce");
    }
  }

  void columnParallel(std::int64_t out) {
    const Communicate gather = activations(Role::Tensor, OpKind::AllGather);
    if (splitsSequence_) {
      block_.operations.push_back({{gather}, {activations(Role::Tensor, OpKind::ReduceScatter)}});
    } else if (scenario_.tensor > 1) {
      block_.operations.push_back({.backward = {activations(Role::Tensor, OpKind::AllReduce)}});
    }
    linear(hidden_, out);
    if (!splitsSequence_) return;
    fuseLastTwo("npu::npu_all_gather_base_mm", "AllGatherMatmul");
    // The gathered input is not kept for the backward pass.
    block_.operations.push_back({.backward = {gather}});
  }

  void leaveTensorParallel() {
    if (splitsSequence_) {
      block_.operations.push_back({{activations(Role::Tensor, OpKind::ReduceScatter)},
                                   {activations(Role::Tensor, OpKind::AllGather)}});
    } else if (scenario_.tensor > 1) {
      block_.operations.push_back({.forward = {activations(Role::Tensor, OpKind::AllReduce)}});
    }
  }

  void attention() {
    const std::int64_t width = shard(hidden_);
    columnParallel(3 * width);
    add(streaming(
            {"npu::npu_rotary_mul", "aclnnRotaryPositionEmbedding", "RotaryPositionEmbedding"},
            2 * width, 1),
        streaming({"NpuRotaryMulBackward0", "aclnnRotaryPositionEmbeddingGrad",
                   "RotaryPositionEmbeddingGrad"},
                  2 * width, 1));
    decodes_ ? attendToCache(width) : attendToSequence(width);
    rowParallel(width);
  }

  /// Reads the keys and values of every request's context, which several heads share.
  void attendToCache(std::int64_t width) {
    constexpr int kHeadsOfKey = 4;
    const std::string shape = fmt::format("T,1,{}", width);
    const std::string cache = fmt::format("8192,128,{}", width / kHeadsOfKey);
    const double keysAndValues = 2.0 * scenario_.sequence * width;
    block_.operations.push_back(
        {.forward = {run({.op = "npu::npu_fused_infer_attention_score",
                          .api = "aclnnFusedInferAttentionScoreV3",
                          .type = "FusedInferAttentionScore",
                          .core = Core::Mixed,
                          .inputs = shape + ";" + repeated(cache, 2),
                          .outputs = shape,
                          .work = {.perToken = 2 * keysAndValues},
                          .traffic = {.perToken = keysAndValues * kBf16Bytes / kHeadsOfKey},
                          .attends = true})}});
  }

  void attendToSequence(std::int64_t width) {
    const std::string shape = fmt::format("T,1,{}", width);
    const std::string softmax =
        fmt::format("1,{},T,8", std::max<std::int64_t>(width / kHeadWidth, 1));
    add({.op = "npu::npu_fusion_attention",
         .api = "aclnnFlashAttentionScore",
         .type = "FlashAttentionScore",
         .core = Core::Mixed,
         .inputs = repeated(shape, 3) + ";;;;2048,2048;;;",
         .outputs = repeated(softmax, 2) + ";;" + shape,
         .work = {.perTokenSquared = 2.0 * width},
         .attends = true},
        {.op = "NpuFusionAttentionBackward0",
         .api = "aclnnFlashAttentionScoreGrad",
         .type = "FlashAttentionScoreGrad",
         .core = Core::Mixed,
         .inputs =
             fmt::format("{};2048,2048;{};;{}", repeated(shape, 4), repeated(softmax, 2), shape),
         .outputs = repeated(shape, 3),
         .work = {.perTokenSquared = 5.0 * width},
         .attends = true});
  }

  void gate(std::int64_t width, bool routed) {
    KernelSpec forward = streaming({"npu::npu_swiglu", "aclnnSwiGlu", "SwiGlu"}, 2 * width, 1);
    KernelSpec backward =
        streaming({"NpuSwigluBackward0", "aclnnSwiGluGrad", "SwiGluGrad"}, 2 * width, 2);
    forward.outputs = fmt::format("T,1,{}", width);
    forward.routed = backward.routed = routed;
    add(forward, backward);
  }

  void feedForward() {
    const std::int64_t width = shard(3 * hidden_);
    columnParallel(2 * width);
    gate(width, false);
    rowParallel(width);
  }

  void experts() {
    const std::int64_t width = shard(2 * hidden_);
    Communicate route = activations(Role::Expert, OpKind::AllToAll);
    columnParallel(kExpertsOfRank * scenario_.expert);
    add(streaming({"npu::npu_moe_token_permute", "aclnnMoeTokenPermute", "MoeTokenPermute"},
                  hidden_, 1),
        streaming(
            {"NpuMoeTokenPermuteBackward0", "aclnnMoeTokenPermuteGrad", "MoeTokenPermuteGrad"},
            hidden_, 1));
    block_.operations.push_back({{route}, {route}});
    fuseLastTwo("npu::npu_moe_distribute_dispatch_v2", "MoeDistributeDispatchV2");
    linear(hidden_, 2 * width, true);
    gate(width, true);
    linear(width, hidden_, true);
    block_.operations.push_back({{route}, {route}});
    add(streaming({"npu::npu_moe_token_unpermute", "aclnnMoeTokenUnpermute", "MoeTokenUnpermute"},
                  hidden_, 1),
        streaming({"NpuMoeTokenUnpermuteBackward0", "aclnnMoeTokenUnpermuteGrad",
                   "MoeTokenUnpermuteGrad"},
                  hidden_, 1));
    fuseLastTwo("npu::npu_moe_distribute_combine_v2", "MoeDistributeCombineV2");
    leaveTensorParallel();
  }

  const Scenario& scenario_;
  std::int64_t hidden_;
  bool decodes_;
  bool splitsSequence_;
  Block block_;
};

}  // namespace

Transformer transformerOf(const Scenario& scenario) {
  return {BlockBuilder(scenario).embedding(), BlockBuilder(scenario).layer(),
          BlockBuilder(scenario).head()};
}

RunKernel bufferKernel(std::string op, std::string api, std::string type, std::int64_t elements,
                       int tensors) {
  const std::string shape = std::to_string(elements);
  return run({.op = std::move(op),
              .api = std::move(api),
              .type = std::move(type),
              .inputs = repeated(shape, tensors),
              .outputs = shape,
              .work = {.fixed = 1.0 * tensors * elements * kFp32Bytes},
              .dataType = "FLOAT"});
}

}  // namespace rankscope::simulation
