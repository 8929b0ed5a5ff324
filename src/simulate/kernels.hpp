// Kernels as CANN names them, and what they cost on a healthy Ascend 910B.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rankscope::simulation {

inline constexpr int kNominalMegahertz = 1800;
inline constexpr int kIdleMegahertz = 800;
inline constexpr int kCubeCores = 24;
inline constexpr int kVectorCores = 48;

enum class Core : std::uint8_t { Cube, Mixed, Vector };

/// `AI_CORE`, `MIX_AIC`, `AI_VECTOR_CORE`.
std::string_view nameOf(Core core);

/// Floating-point operations on a cube core, bytes on a vector core.
struct Work {
  double fixed = 0;
  double perToken = 0;
  double perTokenSquared = 0;

  double at(double tokens) const { return fixed + (perToken + perTokenSquared * tokens) * tokens; }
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
  std::string dataType = "DT_BF16";
  bool routed = false;  ///< its tokens are those sent to the rank's experts

  /// `aclnnMatmul_MatMulV3Common_MatMulV3`
  std::string name() const;
  /// In nanoseconds. Memory traffic does not slow down with the core's clock.
  double duration(double tokens, int megahertz) const;
};

}  // namespace rankscope::simulation
