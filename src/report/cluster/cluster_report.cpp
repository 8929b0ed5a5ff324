// report.html as an analysis on the engine. Groups are condensed by their owners; the root adds
// what other analyses found, and has a few ranks read again for detail.
#include "model/dump_kinds.hpp"
#include "model/event_files.hpp"
#include "rankscope/registry.hpp"
#include "report/budget.hpp"
#include "report/cluster/detail.hpp"
#include "report/cluster/names.hpp"
#include "report/cluster/traffic.hpp"
#include "report/cluster/views.hpp"
#include "report/page.hpp"
#include "support/output_file.hpp"

namespace rankscope::report {
namespace {

constexpr const char* kReportFile = "report.html";

class ClusterReport final : public Analysis {
 public:
  explicit ClusterReport(Settings settings) : settings_(std::move(settings)) {}

  void map(const RankProfile& rank, WorkerEmitter& out) const override {
    sendTraffic(rank, traffic_, out);
  }

  void reduce(Cluster& cluster) override {
    Sources sources{cluster, topologyOf(cluster), diagnosis::diagnosisOf(cluster), gatherTraffic_,
                    detail_};
    // An ordered_json copies its members when it grows, so the large ones get their places first.
    Json data{{"input", settings_.input},
              {"kinds", kindsOf(cluster.ranks())},
              {"steps", sources.steps()},
              {"verdict", verdictView(sources)},
              {"captures", capturesView(sources)},
              {"budget", budgetJson(sources.diagnosis)},
              {"changes", changesJson(sources.diagnosis)},
              {"ranks", {}},
              {"times", {}},
              {"groups", {}},
              {"pipeline", {}},
              {"comparisons", {}},
              {"leftOut", {}}};
    data["ranks"] = ranksView(sources);
    data["times"] = timesView(sources);
    data["groups"] = groupsView(sources);
    data["pipeline"] = pipelineView(sources);
    data["comparisons"] = comparisonsView(sources);
    data["leftOut"] = sources.leftOut;

    const Page page{.title = tr("Cluster report", "集群分析报告"),
                    .language = settings_.language,
                    .module = "cluster/report.js",
                    .styles = {"report.css"},
                    .libraries = {"echarts.min.js"},
                    .input = settings_.input,
                    .related = advisorPagesOn(settings_)};
    writeFile(cluster.stageFile(kReportFile), renderPage(page, data));
  }

 private:
  Settings settings_;
  Channel<GroupTraffic> traffic_{*this};
  TrafficPhase gatherTraffic_{traffic_, gatherTraffic};
  DetailVisit detail_{*this, [](const RankProfile& rank, const DetailRequest& request,
                                WorkerEmitter& /*out*/) { return detailOf(rank, request); }};
};

const Registration<ClusterReport> registration({
    .name = kClusterReport,
    .wants = Part::OpSummaries | Part::Links | Part::CommOpsIfNoSummaries,
    .files = {kReportFile},
    .after = {kTopology, diagnosis::kDiagnosis, kEventFiles},
    .revisitsOnlyToIllustrate = true,
});

}  // namespace
}  // namespace rankscope::report
