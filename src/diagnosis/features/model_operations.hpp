// The floating-point operations that count toward a model's FLOP utilisation.
#pragma once

#include "rankscope/kernel_work.hpp"

namespace rankscope::diagnosis {

/// Of a matmul, a grouped matmul or a training attention. 0 where the shapes do not tell them.
double modelOperationsOf(const Kernel& kernel, KernelClass kernelClass);

}  // namespace rankscope::diagnosis
