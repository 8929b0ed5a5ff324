// Finding the most similar of many names.
#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace rankscope::recipes {

/// Ratcliff and Obershelp's measure, from 0 to 1: twice the matched bytes over both lengths. The
/// longest common run is matched first, then the same is done on either side of it.
double similarity(std::string_view a, std::string_view b);

/// The candidate most similar to `name`, if that is at least `threshold`; of equals, the greatest.
std::optional<std::string_view> mostSimilar(std::string_view name,
                                            std::span<const std::string_view> candidates,
                                            double threshold);

}  // namespace rankscope::recipes
