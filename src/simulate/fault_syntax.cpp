// Faults in words.
#include <limits>

#include "rankscope/error.hpp"
#include "rankscope/strings.hpp"
#include "simulate/fault_spec.hpp"

namespace rankscope::simulation {
namespace {

class FaultParser {
 public:
  explicit FaultParser(std::string_view text) : text_(text) {}

  Fault parse() {
    for (const std::string_view field : split(text_, ',')) {
      const auto sides = split(field, '=');
      if (sides.empty() || sides.size() > 2) refuse();
      const std::string key = lowerCase(trimmed(sides[0]));
      if ((sides.size() == 1) != (key == "all")) refuse();
      take(key, trimmed(sides.back()));
    }
    fault_.cause =
        cause_.value_or(traitsOf(fault_.kind).onLinks ? Cause::Bandwidth : Cause::Compute);
    if (targets_ != 1 || sizes_ > 1) refuse();
    if (fault_.size && inMilliseconds_ != traitsOf(fault_.cause).stalls) refuse();
    if (!fault_.kernels.empty() && fault_.cause != Cause::Compute) refuse();
    if (fault_.transport && (fault_.kind != FaultKind::All || fault_.cause != Cause::Bandwidth))
      refuse();
    if (fault_.step && fault_.every != 1) refuse();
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
    fault_.kind = kind;
    ++targets_;
    if (kind == FaultKind::All) return;
    const auto ends = split(value, '-');
    if (std::ssize(ends) != traitsOf(kind).numbers) refuse();
    fault_.target = number(ends.front());
    fault_.otherEnd = number(ends.back());
  }

  void take(std::string_view key, std::string_view value) {
    if (const auto kind = targetNamed(key)) {
      takeTarget(*kind, value);
    } else if (key == "cause") {
      cause_ = required(causeNamed(lowerCase(value)));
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
    } else if (key == "every") {
      fault_.every = number(value);
    } else if (key == "transport") {
      fault_.transport = required(parseTransport(value));
      if (fault_.transport != Transport::Rdma && fault_.transport != Transport::Hccs) refuse();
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

Fault parseFault(std::string_view text) {
  return FaultParser(text).parse();
}

}  // namespace rankscope::simulation
