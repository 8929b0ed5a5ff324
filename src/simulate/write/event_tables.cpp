#include "simulate/write/event_tables.hpp"

#include "simulate/kernels.hpp"

namespace rankscope::simulation {

std::string_view taskTypeOf(const Kernel& kernel) {
  if (kernel.core.view() == "AI_CPU") return "KERNEL_AICPU";
  return kernel.core.view() == nameOf(Core::Vector) ? "KERNEL_AIVEC" : "KERNEL_AICORE";
}

void writeCommOps(sqlite::Database& database, StringIds& strings, const RankProfile& profile) {
  writeTable(database, "COMMUNICATION_OP",
             "opName INTEGER, startNs INTEGER, endNs INTEGER, connectionId INTEGER, "
             "groupName INTEGER, opId INTEGER PRIMARY KEY, relay INTEGER, retry INTEGER, "
             "dataType INTEGER, algType INTEGER, count NUMERIC, opType INTEGER, deviceId INTEGER",
             profile.commOps, [&](TableLoader& rows, const CommOp& op) {
               rows.add(strings.of(op.name), op.span.start, op.span.end, op.connectionId,
                        strings.of(op.groupId), op.opId, 0, 0, kDataTypes.of(op.dataType),
                        strings.of(op.algorithm), op.count, strings.of(op.type), op.device);
             });
}

void writeCannCalls(sqlite::Database& database, StringIds& strings, const RankProfile& profile,
                    ThreadId process) {
  writeTable(database, "CANN_API",
             "startNs INTEGER, endNs INTEGER, type INTEGER, globalTid INTEGER, "
             "connectionId INTEGER PRIMARY KEY, name INTEGER",
             profile.cannCalls, [&](TableLoader& rows, const CannCall& call) {
               rows.add(call.span.start, call.span.end, apiType(call.layer),
                        globalThread(process, call.thread), call.connectionId,
                        strings.of(call.name));
             });
}

}  // namespace rankscope::simulation
