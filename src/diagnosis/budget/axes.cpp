#include "diagnosis/budget/axes.hpp"

#include <algorithm>
#include <set>

namespace rankscope::diagnosis {
namespace {

/// How many values of `member` occur among the group's ranks.
std::size_t distinct(const Group& group, const Peers& peers, int Role::*member) {
  std::set<int> values;
  for (const int rank : group.reporting) {
    if (peers.roles.contains(rank)) values.insert(peers.of(rank).*member);
  }
  return values.size();
}

}  // namespace

// The roles are the names of Megatron's and vLLM's groups.
std::string_view axisOf(const Group& group) {
  const std::string_view role = group.role;
  if (role == "tp" || role == "tp_exp") return "tp";
  if (role.starts_with("dp") || role == "fsdp" || role == "edp") return "dp";
  if (isExpertRole(role)) return "ep";
  if (role.starts_with("cp")) return "cp";
  // The first and the last stage share the embedding.
  if (role.starts_with("pp") || role == "embd") return "pp";
  return role.empty() && group.isPointToPoint ? "pp" : "";
}

bool splitsLayers(const Group& group, const Peers& peers) {
  if (!group.role.empty()) return axisOf(group) == "tp";
  return group.reporting.size() > 1 && distinct(group, peers, &Role::team) == 1;
}

bool joinsReplicas(const Group& group, const Peers& peers) {
  if (!group.role.empty() && group.role != "default_group") return axisOf(group) == "dp";
  const auto present =
      std::ranges::count_if(group.reporting, [&](int rank) { return peers.roles.contains(rank); });
  return !group.isPointToPoint && distinct(group, peers, &Role::cohort) == 1 &&
         std::cmp_equal(distinct(group, peers, &Role::team), present);
}

}  // namespace rankscope::diagnosis
