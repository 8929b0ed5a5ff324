#include "diagnosis/features/chains.hpp"

#include <algorithm>
#include <set>

#include "model/shapes.hpp"

namespace rankscope::diagnosis {
namespace {

/// Fewer types in a row are ordinary: a cast before an addition.
constexpr std::size_t kFewestTypes = 3;

/// Element by element, or along the last dimension.
bool isElementary(std::string_view type) {
  static const std::set<std::string_view> kTypes{
      "Abs",        "Add",     "Addcdiv",    "Addcmul", "Adds",  "ArgMaxWithValue",
      "Cast",       "Div",     "Erf",        "Exp",     "Log",   "Maximum",
      "MaskedFill", "Minimum", "Mul",        "Muls",    "Neg",   "Pow",
      "Pows",       "RealDiv", "Reciprocal", "Relu",    "Rsqrt", "Select",
      "SelectV2",   "Sigmoid", "Sqrt",       "Square",  "Sub",   "Swish",
      "Tanh"};
  return kTypes.contains(type) || type.starts_with("Reduce") || type.starts_with("Softmax") ||
         type.starts_with("LogSoftmax");
}

}  // namespace

void ChainFinder::addKind(const Kernel& kernel, KernelClass kernelClass) {
  Kind& kind = kinds_.emplace_back(Kind{&kernel, kernelClass == KernelClass::Vector});
  if (!kind.isVector || !isElementary(kernel.type.view())) return;
  for (const Shape& shape : parseShapes(kernel.inputs.shapes.view())) {
    const double elements = elementsOf(shape);
    if (elements > kind.elements) kind = {&kernel, true, elements, shape.back()};
  }
}

void ChainFinder::add(Index kind, double time) {
  if (!kinds_[kind].isVector) return endRuns();
  if (kinds_[kind].elements > 0) passes_.push_back({kind, time});
}

void ChainFinder::endRuns() {
  if (passes_.size() >= kFewestTypes) {
    const auto size = [&](const Pass& pass) { return kinds_[pass.kind].elements; };
    std::ranges::stable_sort(passes_, {}, size);
    for (auto first = passes_.begin(); first != passes_.end();) {
      const auto last = std::ranges::upper_bound(first, passes_.end(), size(*first), {}, size);
      addRun({first, last});
      first = last;
    }
  }
  passes_.clear();
}

void ChainFinder::addRun(std::span<const Pass> run) {
  if (run.size() < kFewestTypes) return;
  std::vector<std::string_view> types;
  std::vector<int> counts;
  for (const Pass& pass : run) {
    const std::string_view type = kinds_[pass.kind].kernel->type.view();
    const auto place = std::ranges::find(types, type) - types.begin();
    if (place == std::ssize(types)) {
      types.push_back(type);
      counts.push_back(0);
    }
    ++counts[place];
  }
  if (types.size() < kFewestTypes) return;

  Chain& chain = chains_[types];
  if (chain.types.empty()) {
    const Kind& first = kinds_[run.front().kind];
    chain = {.types = {types.begin(), types.end()},
             .shapes = std::string(first.kernel->inputs.shapes.view()),
             .width = first.width};
  }
  double time = 0;
  for (const Pass& pass : run) time += pass.time;
  // If every type recurs, the run passes over several tensors of one size.
  const double fused = std::ranges::min(counts) * std::ranges::max(run, {}, &Pass::time).time;
  chain.kernels += std::ssize(run);
  chain.time += time;
  chain.fusedTime += std::min(time, fused);
}

std::vector<Chain> ChainFinder::chains() && {
  std::vector<Chain> all;
  all.reserve(chains_.size());
  for (auto& entry : chains_) all.push_back(std::move(entry.second));
  return all;
}

}  // namespace rankscope::diagnosis
