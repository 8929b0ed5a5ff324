#include "input/events/recorded.hpp"

#include <utility>

#include "rankscope/strings.hpp"

namespace rankscope::input::events {

Symbol internRecorded(StringPool& strings, std::string_view text) {
  if (text.size() >= 2 && text.front() == '"' && text.back() == '"') {
    text = text.substr(1, text.size() - 2);
  }
  if (text.empty() || text == "N/A" || text == "INVALID_TYPE") return {};
  return strings.intern(text);
}

void classifyByName(CommOp& op, StringPool& strings) {
  op.kind = opKind(op.name.viewOr(op.type.view()));
  if (op.type) return;
  if (const auto fields = parseOpName(op.name.view())) op.type = strings.intern(fields->type);
}

CannLayer cannLayer(std::string_view name) {
  constexpr std::pair<std::string_view, CannLayer> kLayers[] = {
      {"acl", CannLayer::Acl},
      {"AscendCL", CannLayer::Acl},
      {"node", CannLayer::Node},
      {"runtime", CannLayer::Runtime},
      {"model", CannLayer::Model},
      {"hccl", CannLayer::Hccl},
      {"communication", CannLayer::Hccl},
  };
  for (const auto& [spelling, layer] : kLayers) {
    if (equalsIgnoringCase(name, spelling)) return layer;
  }
  return CannLayer::Other;
}

}  // namespace rankscope::input::events
