// The shapes of a kernel's tensors.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace rankscope {

using Shape = std::vector<std::int64_t>;

/// `4,8;;16` gives three shapes. A dimension that is not a number from 0 to 2^31 is 0.
std::vector<Shape> parseShapes(std::string_view shapes);

/// 0 for a shape without dimensions.
double elementsOf(const Shape& shape);

}  // namespace rankscope
