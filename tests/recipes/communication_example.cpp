#include "communication_example.hpp"

#include "support/sqlite.hpp"

namespace rankscope::testing::communication {

std::string allReduce(int index) {
  return fmt::format("hcom_allReduce__001_{}_1", index);
}

RankProfile rankWith(int rank, const std::vector<Op>& ops) {
  RankProfile profile;
  profile.info.rank = rank;
  StringPool& strings = profile.strings;
  for (const Op& given : ops) {
    const auto row = static_cast<Row>(profile.commOps.size());
    CommOp& op = profile.commOps.emplace_back();
    op.span = {given.start, given.start + given.duration};
    op.step = given.step;
    op.name = strings.intern(given.name);
    op.type = strings.intern(given.name.substr(0, given.name.find("__") + 1));
    op.groupId = strings.intern(given.group);
    op.group = strings.intern(groupHash(given.group));
    op.kind = opKind(given.name);
    op.count = given.count;
    op.dataType = strings.intern(given.dataType);
    for (const auto& [own, other] : given.notifies) {
      profile.commTasks.push_back({.span = op.span,
                                   .op = row,
                                   .type = strings.intern("Notify_Wait"),
                                   .source = own,
                                   .destination = other});
    }
  }
  return profile;
}

std::vector<RankProfile> ranksWith(const std::vector<std::vector<Op>>& ops) {
  std::vector<RankProfile> ranks;
  ranks.reserve(ops.size());
  for (const std::vector<Op>& own : ops)
    ranks.push_back(rankWith(static_cast<int>(ranks.size()), own));
  return ranks;
}

std::vector<std::vector<Op>> oneCollective(const std::vector<Ns>& durations) {
  std::vector<std::vector<Op>> ops;
  ops.reserve(durations.size());
  for (const Ns duration : durations)
    ops.push_back({{allReduce(0), 1000 * kMs - duration, duration}});
  return ops;
}

std::string writeDump(const std::string& folder, int rank, const std::string& sql) {
  const std::string dump = fmt::format("rank{}_ascend_pt", rank);
  putFile(fmt::format("{}/{}/profiler_info_{}.json", folder, dump, rank), "{}");
  std::string relative =
      fmt::format("{}/ASCEND_PROFILER_OUTPUT/ascend_pytorch_profiler_{}.db", dump, rank);
  putFile(folder + '/' + relative, "");
  runSql(folder + '/' + relative, R"(BEGIN;
    CREATE TABLE STRING_IDS (id INTEGER PRIMARY KEY, value TEXT);
    CREATE TABLE META_DATA (name TEXT, value TEXT);
    CREATE TABLE STEP_TIME (id INTEGER, startNs INTEGER, endNs INTEGER);
    CREATE TABLE TASK (startNs, endNs, connectionId, globalTaskId, streamId, deviceId DEFAULT 0);
    CREATE TABLE MSTX_EVENTS (startNs, endNs, message, connectionId, eventType DEFAULT 2);)" +
                                      sql + ";COMMIT");
  return relative;
}

Finished runRecipes(const std::string& recipes, const std::string& input, const std::string& output,
                    const Arguments& more) {
  return rankscope(Arguments{"cluster", "-m", recipes, "-d", input, "-o", output} + more);
}

std::string resultPath(const std::string& output, const std::string& relative) {
  return output + "/cluster_analysis_output/" + relative;
}

}  // namespace rankscope::testing::communication
