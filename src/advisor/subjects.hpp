// The subjects of losses in kernels, which `verdict.json` has only one kind for.
#pragma once

#include <string>
#include <string_view>

namespace rankscope::advisor {

inline constexpr std::string_view kKernelsSubject = "kernels:";

/// `detail` is an opportunity's: the type of slow kernels, or "loss" or "chain" for those to fuse.
inline std::string kernelSubject(std::string_view detail) {
  return std::string(kKernelsSubject).append(detail);
}

}  // namespace rankscope::advisor
