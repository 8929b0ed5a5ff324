// Parts of the program that are loaded only when they are needed, as their libraries are slow to
// load or may be absent.
#pragma once

#include <optional>
#include <string>

#include "rankscope/text.hpp"

namespace rankscope {

/// The function `entry` of `librankscope_<name>.so`, which lies beside this library and needs
/// `lib<name>`. Throws `Error`, with `remedy` if the module is there but does not load.
void* loadModule(const std::string& name, const char* entry,
                 const std::optional<Text>& remedy = std::nullopt);

}  // namespace rankscope
