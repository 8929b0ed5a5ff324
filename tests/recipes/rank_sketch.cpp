#include "rank_sketch.hpp"

#include <algorithm>

namespace rankscope::testing {
namespace {

template <typename Event>
Event& addAt(std::vector<Event>& events, Interval span) {
  Event& event = events.emplace_back();
  event.span = span;
  return event;
}

constexpr auto kPlace = [](const auto& event) {
  return std::pair(event.span.start, -event.span.end);
};

}  // namespace

Symbol RankSketch::symbol(std::string_view text) {
  return text.empty() ? Symbol() : profile_.strings.intern(text);
}

void RankSketch::group(std::string_view hash, std::string_view role, std::vector<int> ranks) {
  profile_.metadata.groups.push_back(
      {.hash = std::string(hash), .role = std::string(role), .ranks = std::move(ranks)});
}

Row RankSketch::op(std::string_view name, Interval span, ThreadId thread, Row forward) {
  FrameworkCall& call = addAt(profile_.frameworkCalls, span);
  call.name = symbol(name);
  call.thread = thread;
  call.forward = forward;
  return static_cast<Row>(profile_.frameworkCalls.size() - 1);
}

Row RankSketch::call(std::string_view name, Interval span) {
  addAt(profile_.cannCalls, span).name = symbol(name);
  return static_cast<Row>(profile_.cannCalls.size() - 1);
}

Kernel& RankSketch::kernel(std::string_view name, Interval span, Row op) {
  Kernel& kernel = addAt(profile_.kernels, span);
  kernel.name = symbol(name);
  kernel.frameworkCall = op;
  return kernel;
}

CommOp& RankSketch::commOp(std::string_view group, Interval span, Row op) {
  CommOp& commOp = addAt(profile_.commOps, span);
  commOp.type = symbol("hcom_allReduce_");
  commOp.group = symbol(group);
  commOp.frameworkCall = op;
  return commOp;
}

Task& RankSketch::task(std::string_view type, Interval span, Row op, Row launch) {
  Task& task = addAt(profile_.tasks, span);
  task.type = symbol(type);
  task.frameworkCall = op;
  task.launch = launch;
  return task;
}

Mark& RankSketch::mark(std::string_view name, Ns time, ThreadId thread) {
  Mark& mark = addAt(profile_.marks, {time, time});
  mark.name = symbol(name);
  mark.thread = thread;
  return mark;
}

Mark& RankSketch::range(std::string_view domain, std::string_view name, Interval span,
                        ThreadId thread) {
  Mark& range = mark(name, span.start, thread);
  range.span = span;
  range.kind = MarkKind::Range;
  range.domain = symbol(domain);
  return range;
}

Row RankSketch::opWithKernel(std::string_view name, Interval span, Ns duration, ThreadId thread) {
  const Row row = op(name, span, thread);
  kernel("k" + std::string(name), {span.end, span.end + duration}, row);
  return row;
}

RankProfile RankSketch::finish() {
  EXPECT_TRUE(std::ranges::is_sorted(profile_.frameworkCalls, {}, kPlace));
  EXPECT_TRUE(std::ranges::is_sorted(profile_.cannCalls, {}, kPlace));
  std::ranges::stable_sort(profile_.kernels, {}, kPlace);
  std::ranges::stable_sort(profile_.commOps, {}, kPlace);
  std::ranges::stable_sort(profile_.tasks, {}, kPlace);
  std::ranges::stable_sort(profile_.marks, {}, kPlace);
  return std::move(profile_);
}

}  // namespace rankscope::testing
