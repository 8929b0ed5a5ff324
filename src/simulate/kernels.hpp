// Kernels as CANN names them, and what they cost on a healthy Ascend 910B.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rankscope::simulation {

inline constexpr int kIdleMegahertz = 800;
inline constexpr int kCubeCores = 24;
inline constexpr int kVectorCores = 48;

/// The last two are those of kernels that also communicate.
enum class Core : std::uint8_t { Cube, Mixed, Vector, MixedCube, MixedVector };

/// `AI_CORE`, `MIX_AIC`, `AI_VECTOR_CORE`, `MIX_AIV`.
std::string_view nameOf(Core core);

/// Floating-point operations on a cube core, bytes on a vector core.
struct Work {
  double fixed = 0;
  double perToken = 0;
  double perTokenSquared = 0;

  double at(double tokens) const { return fixed + (perToken + perTokenSquared * tokens) * tokens; }
};

/// How many times longer than usual each part of a device takes.
struct Slowdown {
  double clock = 1;
  double memory = 1;
};

struct KernelSpec {
  std::string op{};    ///< the PyTorch op that issues it
  std::string api{};   ///< `aclnnMatmul`
  std::string type{};  ///< `MatMulV3`
  Core core = Core::Vector;
  /// Shapes, in which `T` stands for the tokens and `S` for the rank's share of them.
  std::string inputs{};
  std::string outputs{};
  Work work{};
  Work traffic{};  ///< bytes, of a cube kernel that may have too few rows to hide reading them
  std::string dataType = "DT_BF16";
  bool routed = false;   ///< its tokens are those sent to the rank's experts
  bool attends = false;  ///< its shapes give only the most work that the data can ask for

  /// `aclnnMatmul_MatMulV3Common_MatMulV3`
  std::string name() const;
  /// What it reads and writes at most; for a cube kernel, an estimate.
  double bytes(double tokens) const;
  /// In nanoseconds, if it does that `share` of the work that its shapes allow.
  double duration(double tokens, double share, Slowdown slowdown) const;
};

}  // namespace rankscope::simulation
