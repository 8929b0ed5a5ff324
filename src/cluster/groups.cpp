// The communication groups, as a table and as communication_group.json.
#include "cluster/labels.hpp"
#include "cluster/modes.hpp"
#include "cluster/recipe_form.hpp"
#include "rankscope/registry.hpp"
#include "rankscope/strings.hpp"
#include "rankscope/topology.hpp"
#include "support/json_writer.hpp"
#include "support/output_file.hpp"

namespace rankscope::cluster {
namespace {

constexpr const char* kDocumentFile = "communication_group.json";

const Schema kMapping = declareTable({
    .name = "CommunicationGroupMapping",
    .meaning = "A communication group",
    .columns = {{"type", ColumnType::Text, "",
                 "`p2p` if it has a send or receive, else `collective`"},
                {"rank_set", ColumnType::Text, "", "Its members"},
                {"group_name", ColumnType::Text, "", "Its hash"},
                {"group_id", ColumnType::Text, "", "Its id in the framework; empty if unknown"},
                {"pg_name", ColumnType::Text, "",
                 "Its role: `dp`, `tp`, `pp`, ...; empty if unknown"}},
});

std::string_view typeOf(const Group& group) {
  return group.isPointToPoint ? "p2p" : "collective";
}

class GroupDocument final : public Analysis {
 public:
  void reduce(Cluster& cluster) override {
    std::vector<const Group*> groups;
    for (const Group& group : topologyOf(cluster).groups) {
      if (group.isSummarized) groups.push_back(&group);
    }
    JsonWriter json;
    json.beginObject();
    for (const std::string_view type : {"collective", "p2p"}) {
      json.anyKey(type).beginArray();
      for (const Group* group : groups) {
        if (typeOf(*group) == type) json.array(group->reporting);
      }
      json.endArray();
    }
    json.key("comm_group_parallel_info").beginArray();
    for (const Group* group : groups) {
      json.beginObject().member("type", typeOf(*group)).key("rank_set").array(group->members);
      json.member("group_name", group->hash).member("group_id", group->id);
      json.member("pg_name", group->role).endObject();
    }
    writeFile(cluster.stageFile(kDocumentFile), json.endArray().endObject().text());
  }
};

template <Form form>
class GroupTable final : public Analysis {
 public:
  static const Schema& schema() {
    static const Schema schema =
        inForm(form, kMapping, "CommunicationGroupMap/communication_group_mapping.csv");
    return schema;
  }

  void reduce(Cluster& cluster) override {
    Table table(schema());
    std::size_t named = 0;
    for (const Group& group : topologyOf(cluster).groups) {
      if (!group.isSummarized) continue;
      table.add(typeOf(group), databaseRankSet(group.members), group.hash, group.id, group.role);
      named += group.role.empty() ? 0 : 1;
    }
    if (form == Form::Recipe) {
      cluster.say(tr("communication_group_map: {} groups, {} with a known role",
                     "communication_group_map：{} 个通信域，其中 {} 个已知用途", table.rowCount(),
                     named));
    }
    if (!table.empty()) cluster.emit(std::move(table));
  }
};

const Registration<GroupDocument> document({
    .name = kGroupDocument,
    .files = {kDocumentFile},
    .after = {kTopology},
});

const Registration<GroupTable<Form::Mode>> table({
    .name = kGroupTable,
    .tables = {kMapping},
    .after = {kTopology},
});

const Registration<GroupTable<Form::Recipe>> recipe({
    .name = kGroupRecipe,
    .category = kCommunicationCategory,
    .summary = "Each communication group with its ranks and role",
    .needs = Part::OpSummaries,
    .tables = {GroupTable<Form::Recipe>::schema()},
    .after = {kTopology},
});

}  // namespace
}  // namespace rankscope::cluster
