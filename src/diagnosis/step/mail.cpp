#include "diagnosis/step/mail.hpp"

#include <sstream>

namespace rankscope::diagnosis {

std::string ShardKey::text(int count) const {
  const std::int64_t turn = static_cast<std::uint16_t>(step);
  return fmt::format("{} {} {}", step, shard, turn * count + shard);
}

ShardKey ShardKey::parse(std::string_view text) {
  ShardKey key;
  std::istringstream(std::string(text)) >> key.step >> key.shard;
  return key;
}

}  // namespace rankscope::diagnosis
