#include "rankscope/kernel_work.hpp"

#include <tsl/robin_map.h>

#include <algorithm>
#include <cmath>

#include "model/shapes.hpp"
#include "rankscope/strings.hpp"

namespace rankscope {
namespace {

/// MindSpore puts the launching op and a slash before a kernel's name.
std::string_view bareName(std::string_view name) {
  return name.substr(name.rfind('/') + 1);
}

bool containsAny(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](auto word) { return text.find(word) != text.npos; });
}

std::optional<KernelClass> classOfType(std::string_view recorded) {
  std::string type = lowerCase(bareName(recorded));
  // `aclnnMatmul_TransposeAiCore_Transpose` is a transpose: such a name ends in its type.
  if (type.starts_with("aclnn")) type.erase(0, type.rfind('_') + 1);
  if (containsAny(type, {"moedistribute", "dispatchffncombine", "distributebarrier"}))
    return KernelClass::FusedExchange;
  if (containsAny(type, {"matmul", "gemm"})) {
    if (containsAny(type, {"alltoall"})) return KernelClass::FusedExchange;
    if (containsAny(type, {"allreduce", "allgather", "reducescatter"}))
      return KernelClass::FusedMatmul;
    return containsAny(type, {"grouped"}) ? KernelClass::Expert : KernelClass::Matmul;
  }
  if (containsAny(type, {"attention", "flashattn"})) return KernelClass::Attention;
  if (containsAny(type, {"conv1d", "conv2d", "conv3d"})) return KernelClass::Convolution;
  return std::nullopt;
}

double bytesPerValue(std::string_view recorded) {
  const std::string type = lowerCase(recorded);
  if (containsAny(type, {"64", "double"})) return 8;
  if (containsAny(type, {"16"})) return 2;
  if (containsAny(type, {"8", "bool"})) return 1;
  return containsAny(type, {"int4", "float4"}) ? 0.5 : 4;
}

double bytesOf(const Tensors& tensors) {
  const std::vector<std::string_view> types = split(tensors.dataTypes.view(), ';');
  const std::vector<Shape> shapes = parseShapes(tensors.shapes.view());
  double bytes = 0;
  for (std::size_t i = 0; i < shapes.size(); ++i)
    bytes += elementsOf(shapes[i]) * bytesPerValue(i < types.size() ? types[i] : "");
  return bytes;
}

/// The elements of one matrix of a batch. FRACTAL_NZ stores a matrix in four dimensions.
double matrixElements(const Shape& shape, std::string_view format) {
  const std::size_t rank = containsIgnoringCase(format, "NZ") ? 4 : 2;
  const auto inner = static_cast<std::ptrdiff_t>(std::min(rank, shape.size()));
  return elementsOf(Shape(shape.end() - inner, shape.end()));
}

}  // namespace

bool isCommunicationTwin(std::string_view kernelName) {
  const std::string_view name = bareName(kernelName);
  return name.ends_with("AicpuKernel") || name.ends_with("AivKernel") || name.starts_with("hcom_");
}

KernelClass classOf(const Kernel& kernel) {
  if (isCommunicationTwin(kernel.name.view())) return KernelClass::Twin;
  const std::string_view core = kernel.core.view();
  const std::optional<KernelClass> named = classOfType(kernel.typeOrName().view());
  if (named && isFused(*named)) return *named;
  if (core == "AI_CPU") return KernelClass::AiCpu;
  if (core == "AI_VECTOR_CORE") return KernelClass::Vector;
  if (named) return *named;
  return core == "MIX_AIV" ? KernelClass::Vector : KernelClass::Other;
}

std::vector<KernelClass> classesOf(const std::vector<Kernel>& kernels) {
  struct Known {
    Symbol type;
    Symbol core;
    KernelClass kind;
  };
  tsl::robin_map<Symbol, Known> byName;
  std::vector<KernelClass> classes;
  classes.reserve(kernels.size());
  for (const Kernel& kernel : kernels) {
    auto found = byName.find(kernel.name);
    if (found == byName.end() || found->second.type != kernel.type ||
        found->second.core != kernel.core) {
      const Known known{kernel.type, kernel.core, classOf(kernel)};
      found = byName.insert_or_assign(kernel.name, known).first;
    }
    classes.push_back(found->second.kind);
  }
  return classes;
}

IntervalSet computeTimeOf(const std::vector<Kernel>& kernels) {
  const std::vector<KernelClass> classes = classesOf(kernels);
  std::vector<Interval> spans;
  for (std::size_t row = 0; row < kernels.size(); ++row) {
    if (isCompute(classes[row])) spans.push_back(kernels[row].span);
  }
  return IntervalSet(std::move(spans));
}

std::optional<double> operationsOf(const Kernel& kernel) {
  const KernelClass kind = classOf(kernel);
  if (kind != KernelClass::Matmul && kind != KernelClass::FusedMatmul) return std::nullopt;
  const std::vector<Shape> inputs = parseShapes(kernel.inputs.shapes.view());
  const std::vector<Shape> outputs = parseShapes(kernel.outputs.shapes.view());
  if (inputs.size() < 2 || outputs.empty()) return std::nullopt;
  std::vector<std::string_view> formats = split(kernel.inputs.formats.view(), ';');
  formats.resize(inputs.size());
  if (kind == KernelClass::FusedMatmul) {
    if (inputs[0].empty() || outputs[0].empty()) return std::nullopt;
    // It gathers its rows first, or scatters them afterwards.
    const auto rowsOf = [](const Shape& shape) {
      return elementsOf(shape) / std::max<double>(1, shape.back());
    };
    return 2 * std::max(rowsOf(inputs[0]), rowsOf(outputs[0])) * elementsOf(inputs[1]);
  }
  // (m k)(k n) / (m n) is k squared, whichever inputs are transposed.
  const double result = matrixElements(outputs[0], kernel.outputs.formats.view());
  const double product =
      matrixElements(inputs[0], formats[0]) * matrixElements(inputs[1], formats[1]);
  if (result <= 0 || product <= 0) return std::nullopt;
  return 2 * elementsOf(outputs[0]) * std::sqrt(product / result);
}

double bytesOf(const Kernel& kernel) {
  return bytesOf(kernel.inputs) + bytesOf(kernel.outputs);
}

double peakOperationsPerCycle(const Kernel& kernel) {
  // The cube unit multiplies and adds 16 x 16 x 16 halves.
  constexpr double kOfHalves = 2 * 16 * 16 * 16;
  std::string_view type;
  for (const std::string_view listed : split(kernel.inputs.dataTypes.view(), ';')) {
    if (type.empty()) type = trimmed(listed);
  }
  for (const std::string_view known : {"", "FLOAT", "FLOAT16", "BF16", "DT_BF16"}) {
    if (equalsIgnoringCase(type, known)) return kOfHalves;
  }
  return equalsIgnoringCase(type, "INT8") ? 2 * kOfHalves : 0;
}

}  // namespace rankscope
