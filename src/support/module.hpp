// Parts of the program that are loaded only when they are needed, as their libraries are slow to
// load.
#pragma once

#include <string>

namespace rankscope {

/// The function `entry` of `librankscope_<name>.so`, which lies beside this library and needs
/// `lib<name>`. Throws `Error`.
void* loadModule(const std::string& name, const char* entry);

}  // namespace rankscope
