#include "input/events/recorded.hpp"

#include <algorithm>
#include <utility>

#include "input/names.hpp"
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
  // In graph mode an op is named by its place in the graph: `Default/AllReduce-op2_0`.
  const std::string_view name = fileName(op.name.view());
  if (const std::size_t number = name.rfind("-op"); number != std::string_view::npos) {
    op.type = strings.intern(name.substr(0, number));
  } else if (const auto fields = parseOpName(name)) {
    op.type = strings.intern(fields->type);
  }
}

bool isNcclKernel(std::string_view name) {
  return name.starts_with("nccl");
}

std::string counterName(std::string_view recorded) {
  constexpr std::string_view kOfTheCore[] = {"total_", "mac_",     "vec_",    "scalar_",
                                             "mte",    "fixpipe_", "icache_", "ub_",
                                             "l0",     "l1_",      "l2_",     "main_mem_"};
  const bool lacksPrefix = std::ranges::any_of(
      kOfTheCore, [&](std::string_view unit) { return recorded.starts_with(unit); });
  return std::string(lacksPrefix ? "aic_" : "").append(recorded);
}

Symbol internInputs(StringPool& strings, std::string_view text) {
  std::string line(text);
  std::erase_if(line, [](char c) { return c == '\r' || c == '\n'; });
  return internRecorded(strings, line);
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
