#include "engine/protocol.hpp"

#include "rankscope/strings.hpp"

namespace rankscope::engine {

int ownerOf(std::string_view key, int processes) {
  // Keys that end in consecutive numbers go to different processes, which no hash would promise.
  const auto number = parseInteger(key.substr(key.rfind(' ') + 1));
  const std::size_t spread =
      number ? static_cast<std::size_t>(*number) : std::hash<std::string_view>{}(key);
  return static_cast<int>(spread % static_cast<std::size_t>(processes));
}

}  // namespace rankscope::engine
