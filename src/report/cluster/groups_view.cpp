// A line for every communication group, and its links, members and operations while there is room.
#include <algorithm>
#include <limits>

#include "report/cluster/traffic.hpp"
#include "report/cluster/views.hpp"

namespace rankscope::report {
namespace {

/// Every link of a 128-rank all-to-all.
constexpr std::size_t kLinksOfAGroup = 128 * 128;

/// Numbers that the page has room for, at about 6 bytes each.
std::size_t roomFor(std::size_t ranks) {
  return 600'000 + 110 * ranks;
}

std::size_t numbersIn(const GroupTimes& times, const GroupTraffic& traffic) {
  std::size_t count = 4 * times.members.size() + 5 * traffic.links.size();
  for (const auto& [step, operation] : times.costliest) count += 3 * operation->spans.size();
  return count + traffic.histogram.size();
}

/// By rank: the place of the first finding that names it.
using Suspects = std::map<int, std::size_t>;

Suspects suspectsOf(const Sources& sources) {
  Suspects suspects;
  std::size_t place = 0;
  for (const diagnosis::Verdict* finding : sources.findings()) {
    for (const int rank : finding->ranks) suspects.emplace(rank, place);
    ++place;
  }
  return suspects;
}

/// The suspects' groups first. Among equals, by lowest rank, which mixes the roles.
std::vector<std::string> keysByUrgency(const Sources& sources, const Suspects& suspects) {
  std::vector<std::tuple<std::size_t, int, std::string>> order;
  for (std::string& key : sources.traffic.keys(sources.cluster)) {
    const Group* group = sources.topology.group(key);
    if (group == nullptr) continue;
    std::size_t urgency = std::numeric_limits<std::size_t>::max();
    for (const int rank : group->members) {
      const auto suspect = suspects.find(rank);
      if (suspect != suspects.end()) urgency = std::min(urgency, suspect->second);
    }
    order.emplace_back(urgency, group->members.front(), std::move(key));
  }
  std::ranges::sort(order);
  std::vector<std::string> keys;
  keys.reserve(order.size());
  for (auto& entry : order) keys.push_back(std::move(std::get<std::string>(entry)));
  return keys;
}

/// An end that no dump or metadata identifies becomes -1 less its local rank.
void makeGlobal(std::vector<LinkTotal>& links, const Group& group) {
  const auto globalOf = [&](std::int32_t local) {
    const int global = globalRankOf(local, group.globalRanks);
    return global >= 0 ? global : -1 - std::max(local, 0);
  };
  for (LinkTotal& link : links) {
    link.source = globalOf(link.source);
    link.destination = globalOf(link.destination);
  }
}

/// Keeps the suspects' links and then the slowest. Returns how many went.
std::size_t thinOut(std::vector<LinkTotal>& links, const Suspects& suspects) {
  if (links.size() <= kLinksOfAGroup) return 0;
  std::ranges::stable_sort(links, std::greater(), [&](const LinkTotal& link) {
    return std::pair(suspects.count(link.source) + suspects.count(link.destination),
                     link.megabytes > 0 ? link.milliseconds / link.megabytes : 0);
  });
  const std::size_t dropped = links.size() - kLinksOfAGroup;
  links.resize(kLinksOfAGroup);
  return dropped;
}

Json summaryOf(const Group& group, const GroupTimes& times) {
  MemberTimes mean;
  const auto count = static_cast<double>(times.members.size());
  for (const auto& [rank, member] : times.members) {
    mean.ops += member.ops / count;
    mean.elapsed += member.elapsed / count;
    mean.wait += member.wait / count;
    mean.transfer += member.transfer / count;
  }
  return {{"name", group.id.empty() ? group.hash : group.id},
          {"role", group.role},
          {"isPointToPoint", group.isPointToPoint},
          {"isSummarized", group.isSummarized},
          {"members", group.members},
          {"ops", brief(mean.ops)},
          {"elapsed", brief(mean.elapsed)},
          {"wait", brief(mean.wait)},
          {"transfer", brief(mean.transfer)},
          {"detail", nullptr}};
}

/// From its first start.
Json operationJson(const diagnosis::Operation& operation, StepId step,
                   const GroupTraffic& traffic) {
  Ns origin = std::numeric_limits<Ns>::max();
  for (const auto& entry : operation.spans) origin = std::min(origin, entry.second.start);
  const auto name = traffic.names.find(operation.name);
  Json json{{"name", name == traffic.names.end() ? "" : name->second}, {"step", step}};
  Json& spans = json["spans"] = Json::array();
  for (const auto& [rank, span] : operation.spans) {
    spans.push_back(Json::array_t{rank, briefUs(span.start - origin), briefUs(span.length())});
  }
  return json;
}

Json detailJson(const GroupTimes& times, const GroupTraffic& traffic) {
  Json members = Json::array();
  for (const auto& [rank, member] : times.members) {
    members.push_back(
        Json::array_t{rank, brief(member.elapsed), brief(member.wait), brief(member.transfer)});
  }
  Json links = Json::array();
  for (const LinkTotal& link : traffic.links) {
    links.push_back(Json::array_t{link.source, link.destination, link.transport,
                                  brief(link.megabytes), brief(link.milliseconds * 1e3)});
  }
  Json operations = Json::array();
  for (const auto& [step, operation] : times.costliest) {
    operations.push_back(operationJson(*operation, step, traffic));
  }
  Json json{{"histogram", traffic.histogram}};
  json["members"] = std::move(members);
  json["links"] = std::move(links);
  json["operations"] = std::move(operations);
  return json;
}

}  // namespace

Json groupsView(Sources& sources) {
  const Suspects suspects = suspectsOf(sources);
  const std::vector<GroupTimes> allTimes =
      groupTimesOf(sources.diagnosis, sources.topology.groups.size());
  std::size_t room = roomFor(sources.cluster.ranks().size());
  std::size_t withoutDetail = 0;
  std::size_t linksLeftOut = 0;
  Json groups = Json::array();
  const auto addGroup = [&](const std::string& hash, GroupTraffic traffic) {
    const Group& group = *sources.topology.group(hash);
    const GroupTimes& times = allTimes[&group - sources.topology.groups.data()];
    Json& json = groups.emplace_back(summaryOf(group, times));
    makeGlobal(traffic.links, group);
    const std::size_t dropped = thinOut(traffic.links, suspects);
    if (numbersIn(times, traffic) > room) {
      ++withoutDetail;
      return;
    }
    room -= numbersIn(times, traffic);
    linksLeftOut += dropped;
    json["detail"] = detailJson(times, traffic);
  };
  sources.traffic.forKeys(sources.cluster, keysByUrgency(sources, suspects), addGroup);

  if (withoutDetail > 0) {
    sources.leftOut.push_back(
        tr("{} of the {} groups have totals but no charts; the suspects' groups were kept first. "
           "Give --rank_list for a report on others.",
           "共 {1} 个通信域，其中 {0} 个只有汇总、没有图表；可疑 rank "
           "所在的通信域已优先保留。其他通信域请使用 --rank_list 生成报告。",
           withoutDetail, groups.size()));
  }
  if (linksLeftOut > 0) {
    sources.leftOut.push_back(
        tr("A matrix holds at most {} links, the suspects' and the slowest; {} are left out.",
           "每个矩阵最多包含 {} 条链路（可疑 rank 的链路和最慢的链路），省略了 {} 条。",
           kLinksOfAGroup, linksLeftOut));
  }
  return groups;
}

}  // namespace rankscope::report
