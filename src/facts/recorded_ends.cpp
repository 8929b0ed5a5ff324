#include "rankscope/matching.hpp"
#include "rankscope/profile.hpp"

namespace rankscope {

std::vector<Ends> endsOf(const RankProfile& rank) {
  const Symbol record = rank.strings.find("Notify_Record");
  const Symbol wait = rank.strings.find("Notify_Wait");
  std::vector<Ends> ends(rank.commOps.size());
  for (const CommTask& task : rank.commTasks) {
    if (task.op == kNoRow || !task.type || (task.type != record && task.type != wait)) continue;
    // The streams of one rank notify each other too.
    if (task.source < 0 || task.destination < 0 || task.source == task.destination) continue;
    Ends& seen = ends[task.op];
    if (seen.own < 0) seen = {task.source, task.destination};
    if (seen.own == task.source && seen.other == task.destination) continue;
    if (seen.another < 0) seen.another = task.destination;
    seen.namesMore |= seen.own != task.source || seen.another != task.destination;
  }
  return ends;
}

}  // namespace rankscope
