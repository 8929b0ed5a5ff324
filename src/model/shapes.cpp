#include "model/shapes.hpp"

#include "rankscope/strings.hpp"

namespace rankscope {

std::vector<Shape> parseShapes(std::string_view shapes) {
  std::vector<Shape> parsed;
  for (const std::string_view tensor : split(shapes, ';')) {
    Shape& shape = parsed.emplace_back();
    if (trimmed(tensor).empty()) continue;
    for (const std::string_view dimension : split(tensor, ',')) {
      const std::int64_t size = parseInteger(trimmed(dimension)).value_or(0);
      shape.push_back(0 <= size && size <= std::int64_t{1} << 31 ? size : 0);
    }
  }
  return parsed;
}

double elementsOf(const Shape& shape) {
  double elements = shape.empty() ? 0 : 1;
  for (const std::int64_t size : shape) elements *= static_cast<double>(size);
  return elements;
}

}  // namespace rankscope
