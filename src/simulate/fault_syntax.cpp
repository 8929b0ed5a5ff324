// Faults in words.
#include <algorithm>
#include <array>
#include <limits>

#include "rankscope/error.hpp"
#include "rankscope/strings.hpp"
#include "simulate/scenario.hpp"

namespace rankscope::simulation {
namespace {

constexpr std::array<std::string_view, 3> kKinds{"rank", "host", "link"};
constexpr std::array<std::string_view, 7> kCauses{"compute",    "frequency", "dispatch",      "gc",
                                                  "dataloader", "bandwidth", "retransmission"};

template <typename Enum, std::size_t N>
std::optional<Enum> named(const std::array<std::string_view, N>& names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

class FaultParser {
 public:
  explicit FaultParser(std::string_view text) : text_(text) {}

  Fault parse() {
    for (const std::string_view field : split(text_, ',')) {
      const auto sides = split(field, '=');
      if (sides.size() != 2) refuse();
      take(lowerCase(trimmed(sides[0])), trimmed(sides[1]));
    }
    fault_.cause =
        cause_.value_or(fault_.kind == FaultKind::Link ? Cause::Bandwidth : Cause::Compute);
    if (targets_ != 1 || sizes_ > 1) refuse();
    if (fault_.size && inMilliseconds_ != isStall(fault_.cause)) refuse();
    if (!fault_.kernels.empty() && fault_.cause != Cause::Compute) refuse();
    return fault_;
  }

 private:
  [[noreturn]] void refuse() const {
    throw UsageError(
        tr("cannot read the fault '{}'", "无法解析故障“{}”", text_),
        tr("write it like rank=5,cause=compute,factor=1.3 or host=1,cause=gc,ms=80,step=14 or "
           "link=3-11,cause=bandwidth,cost=10",
           "请写成 rank=5,cause=compute,factor=1.3、host=1,cause=gc,ms=80,step=14 或 "
           "link=3-11,cause=bandwidth,cost=10 的形式"));
  }

  template <typename Value>
  Value required(const std::optional<Value>& value) const {
    if (!value) refuse();
    return *value;
  }

  int number(std::string_view text) const {
    const std::int64_t value = required(parseInteger(text));
    if (value < 0 || value > std::numeric_limits<int>::max()) refuse();
    return static_cast<int>(value);
  }

  void takeTarget(FaultKind kind, std::string_view value) {
    const auto ends = split(value, '-');
    if (ends.size() != (kind == FaultKind::Link ? 2U : 1U)) refuse();
    fault_.kind = kind;
    fault_.target = number(ends.front());
    fault_.otherEnd = number(ends.back());
    ++targets_;
  }

  void take(std::string_view key, std::string_view value) {
    if (const auto kind = named<FaultKind>(kKinds, key)) {
      takeTarget(*kind, value);
    } else if (key == "cause") {
      cause_ = required(named<Cause>(kCauses, lowerCase(value)));
    } else if (key == "factor" || key == "ms") {
      fault_.size = required(parseReal(value));
      inMilliseconds_ = key == "ms";
      ++sizes_;
    } else if (key == "cost") {
      fault_.costPercent =
          required(parseReal(value.substr(0, value.size() - value.ends_with('%'))));
      ++sizes_;
    } else if (key == "step") {
      fault_.step = number(value);
    } else if (key == "kernels") {
      fault_.kernels = value;
    } else {
      refuse();
    }
  }

  std::string_view text_;
  Fault fault_;
  std::optional<Cause> cause_;
  int targets_ = 0;
  int sizes_ = 0;
  bool inMilliseconds_ = false;
};

}  // namespace

std::string_view nameOf(FaultKind kind) {
  return kKinds.at(static_cast<std::size_t>(kind));
}

std::string_view nameOf(Cause cause) {
  return kCauses.at(static_cast<std::size_t>(cause));
}

Fault parseFault(std::string_view text) {
  return FaultParser(text).parse();
}

}  // namespace rankscope::simulation
