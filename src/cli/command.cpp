#include "command.hpp"

#include <algorithm>

namespace rankscope::cli {

std::vector<Command>& commands() {
  static std::vector<Command> all;
  return all;
}

CommandRegistration::CommandRegistration(Command command) {
  commands().push_back(std::move(command));
  std::sort(commands().begin(), commands().end(), [](const Command& a, const Command& b) {
    return std::pair(a.name != "cluster", a.name) < std::pair(b.name != "cluster", b.name);
  });
}

}  // namespace rankscope::cli
