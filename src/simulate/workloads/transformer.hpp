// The parts of a GPT model, as the kernels and collectives of one tensor-parallel rank.
#pragma once

#include <cstdint>
#include <vector>

#include "simulate/instructions.hpp"
#include "simulate/scenario.hpp"

namespace rankscope::simulation {

/// A backward pass runs the `backward` actions of the last operation first.
struct Operation {
  std::vector<Action> forward{};
  std::vector<Action> backward{};
};

struct Block {
  std::vector<Operation> operations{};
  std::int64_t parameters = 0;
};

struct Transformer {
  Block embedding;
  Block layer;
  Block head;  ///< the output layer, and the loss or the choice of a token
};

Transformer transformerOf(const Scenario& scenario);

/// A kernel that passes over `tensors` flat FP32 buffers of `elements` each.
RunKernel bufferKernel(std::string op, std::string api, std::string type, std::int64_t elements,
                       int tensors);

}  // namespace rankscope::simulation
