#include "diagnosis/features/model_operations.hpp"

#include <algorithm>

#include "model/shapes.hpp"

namespace rankscope::diagnosis {
namespace {

std::vector<Shape> tensorsOf(const Kernel& kernel) {
  std::vector<Shape> shapes = parseShapes(kernel.inputs.shapes.view());
  std::ranges::move(parseShapes(kernel.outputs.shapes.view()), std::back_inserter(shapes));
  return shapes;
}

/// Each of the tokens meets one matrix of the weights [experts, k, n], or of their gradient.
double operationsOfExperts(const std::vector<Shape>& tensors) {
  const auto weights = std::ranges::find(tensors, std::size_t{3}, &Shape::size);
  if (weights == tensors.end() || tensors.front().size() != 2) return 0;
  const auto k = static_cast<double>((*weights)[1]);
  const auto n = static_cast<double>((*weights)[2]);
  const Shape& x = tensors.front();
  const bool isTransposed = x[1] != (*weights)[1] && x[1] != (*weights)[2];
  return 2 * static_cast<double>(x[isTransposed ? 1 : 0]) * k * n;
}

/// Two products of each query with every key, of which a causal mask leaves half. The softmax's
/// statistics [batch, heads, sequence, 8] give the length in any layout but that of packed
/// sequences.
double operationsOfAttention(const std::vector<Shape>& tensors, bool isGradient) {
  const auto statistics = std::ranges::find_if(
      tensors, [](const Shape& shape) { return shape.size() == 4 && shape.back() == 8; });
  if (statistics == tensors.end()) return 0;
  const bool isMasked = std::any_of(tensors.begin() + 1, tensors.end(), [](const Shape& shape) {
    return shape.size() >= 2 && shape.back() == shape.end()[-2] &&
           (shape.size() == 2 || (shape.size() == 4 && shape[1] == 1));
  });
  return (isMasked ? 2 : 4) * (isGradient ? 2 : 1) * elementsOf(tensors.front()) *
         static_cast<double>((*statistics)[2]);
}

}  // namespace

double modelOperationsOf(const Kernel& kernel, KernelClass kernelClass) {
  const std::string_view type = kernel.type.view();
  if (kernelClass == KernelClass::Expert) return operationsOfExperts(tensorsOf(kernel));
  if (type.starts_with("FlashAttentionScore"))
    return operationsOfAttention(tensorsOf(kernel), type.ends_with("Grad"));
  return operationsOf(kernel).value_or(0);
}

}  // namespace rankscope::diagnosis
