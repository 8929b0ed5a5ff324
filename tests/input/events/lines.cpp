// Events as lines that a test can state.
#include <fmt/format.h>

#include "input/events/example.hpp"

namespace rankscope::testing {
namespace {

std::string_view text(Symbol symbol) {
  return symbol.viewOr("-");
}

std::string text(Ns time) {
  return fmt::format("{}", static_cast<double>(time - kOrigin) / 1000);
}

std::string text(Interval span) {
  return text(span.start) + "-" + text(span.end);
}

std::string text(const HostEvent& event) {
  return fmt::format("{} #{} thread {} {}", text(event.span), event.step, event.thread,
                     text(event.name));
}

std::string_view nameAt(const auto& events, Row row) {
  return row == kNoRow ? "-" : text(events.at(row).name);
}

std::string text(const DeviceEvent& event, const RankProfile& profile) {
  return fmt::format("{} #{} device {} stream {} launch {} by {}", text(event.span), event.step,
                     event.device, event.stream,
                     event.launch == kNoRow ? "-" : text(profile.cannCalls.at(event.launch).span),
                     nameAt(profile.frameworkCalls, event.frameworkCall));
}

const char* wordFor(auto value, std::initializer_list<const char*> words) {
  return std::data(words)[static_cast<std::size_t>(value)];
}

void addDeviceLines(const RankProfile& profile, Lines& lines) {
  for (std::size_t i = 0; i < profile.kernels.size(); ++i) {
    const Kernel& kernel = profile.kernels[i];
    lines.push_back(fmt::format("kernel {} {} {} {} {} blocks {}", text(kernel, profile),
                                text(kernel.name), text(kernel.type), text(kernel.core),
                                text(kernel.inputs.shapes), kernel.blocks));
    for (const KernelCounter& counter : profile.kernelCounters) {
      lines.back() += fmt::format(" {}={}", text(counter.name), counter.values.at(i));
    }
  }
  for (const CommOp& op : profile.commOps) {
    lines.push_back(fmt::format("op {} {} {} {} {} {} {} {}{}", text(op, profile), text(op.name),
                                text(op.type), text(op.groupId), text(op.group), op.count,
                                text(op.dataType), text(op.algorithm),
                                op.retried ? " retried" : ""));
  }
  for (const CommTask& task : profile.commTasks) {
    lines.push_back(fmt::format("piece {} of {} {} plane {} {}>{} {} {} {}", text(task.span),
                                nameAt(profile.commOps, task.op), text(task.type), task.plane,
                                task.source, task.destination, text(task.transport),
                                text(task.link), task.bytes));
  }
  for (const Task& task : profile.tasks) {
    lines.push_back(fmt::format("task {} {} {}", text(task, profile), text(task.type),
                                wordFor(task.role, {"kernel", "piece", "schedule", "other"})));
  }
}

void addHostLines(const RankProfile& profile, Lines& lines) {
  for (const CannCall& call : profile.cannCalls) {
    lines.push_back(
        fmt::format("cann {} {}", text(call),
                    wordFor(call.layer, {"acl", "model", "node", "hccl", "runtime", "other"})));
  }
  for (const FrameworkCall& call : profile.frameworkCalls) {
    lines.push_back(fmt::format("call {} {} of {} in {}", text(call),
                                wordFor(call.kind, {"op", "queue", "python", "mark"}),
                                nameAt(profile.frameworkCalls, call.forward), text(call.stack)));
  }
  for (const Mark& mark : profile.marks) {
    lines.push_back(fmt::format("mark {} {} {} device {} by {}", text(mark),
                                wordFor(mark.kind, {"instant", "pushed", "range"}),
                                text(mark.domain), mark.deviceSpan ? text(*mark.deviceSpan) : "-",
                                nameAt(profile.frameworkCalls, mark.frameworkCall)));
  }
}

}  // namespace

Lines linesOf(const RankProfile& profile) {
  Lines lines;
  for (const StepWindow& window : profile.stepWindows) {
    lines.push_back(fmt::format("step {} #{}", text(window.span), window.step));
  }
  addDeviceLines(profile, lines);
  addHostLines(profile, lines);
  for (const FrequencySample& sample : profile.frequencies) {
    lines.push_back(
        fmt::format("clock {} device {} {}", text(sample.time), sample.device, sample.megahertz));
  }
  for (const HostEvent& pause : profile.gcPauses) lines.push_back("gc " + text(pause));
  return lines;
}

Lines only(std::string_view kind, Lines lines) {
  std::erase_if(lines, [&](const std::string& line) { return !line.starts_with(kind); });
  return lines;
}

}  // namespace rankscope::testing
