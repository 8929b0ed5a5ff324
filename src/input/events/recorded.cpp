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

bool isCommunicationKernel(std::string_view name) {
  return name.starts_with("hcom_") || name == "AivKernel" || name.starts_with("nccl");
}

Symbol gpuKernelType(StringPool& strings, Symbol name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)";
  std::string_view text = name.view();
  std::size_t end = text.find_first_of("<(");
  while (end != std::string_view::npos && text.substr(end).starts_with(kAnonymous)) {
    end = text.find_first_of("<(", end + 1);
  }
  text = text.substr(0, end);
  return internRecorded(strings, text.substr(text.find_last_of(": ") + 1));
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
