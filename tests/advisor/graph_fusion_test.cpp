#include "advisor/advisor_testing.hpp"
#include "testing/files.hpp"

namespace rankscope::advisor {
namespace {

std::string op(const std::string& name, const std::string& type,
               const std::vector<std::string>& inputs = {}) {
  std::string text = fmt::format("  op {{\n    name: \"{}\"\n    type: \"{}\"\n", name, type);
  for (const std::string& input : inputs) text += fmt::format("    input: \"{}\"\n", input);
  return text + R"(    attr { key: "name" value { s: "} \" {" } }
    input_desc { dtype: DT_FLOAT16 shape { dim: 8 dim: 16 } layout: "ND" }
    input_desc {
      dtype: DT_FLOAT
      shape {
        dim: 16
      }
      layout: "NZ"
    }
  }
)";
}

std::string graphOf(const std::string& ops) {
  return "name: \"model\"\ngraph {\n  name: \"main\"\n" + ops + "}\n";
}

Report adviseOnGraph(const std::string& text) {
  const TempDir folder;
  putFile(folder / "graphs/ge_proto_00001_Build.txt", graphOf(op("old", "SplitV")));
  putFile(folder / "graphs/ge_proto_00002_Build.txt", text);
  Rank rank;
  rank->info.path = folder.path();
  rank.kernel(0, 100, {"conv", "Conv2D"}).kernel(100, 30, {"cast", "Cast"});
  return advise(rank);
}

Values passesIn(const std::string& ops) {
  const Advice advice = findingOf(adviseOnGraph(graphOf(ops)), "graph_fusion");
  return columnOf(advice.evidence.at(0).rows, "fusion_pattern");
}

TEST(GraphFusion, ReportsAChainWithItsTensorsAndTime) {
  const std::string ops = op("conv", "Conv2D") + op("cast", "Cast", {"conv:0", "conv:1"});
  const Advice advice = findingOf(adviseOnGraph(graphOf(ops)), "graph_fusion");
  EXPECT_THAT(evidenceOf(advice, {"graph_name", "op_name", "fusion_structure", "fusion_pattern",
                                  "input_shape", "input_format", "input_dtype"}),
              ElementsAre(RowIs("main", "conv", "Conv2D,Cast", "ConvCastFusionPass", "8,16;16",
                                "ND;NZ", "DT_FLOAT16;DT_FLOAT"),
                          Contains("cast")));
  EXPECT_EQ(advice.count, 1);
  EXPECT_EQ(advice.flaggedUs, 130);
  EXPECT_EQ(advice.stakeUs, 15);
}

TEST(GraphFusion, KnowsTwoProducersAndShortcuts) {
  EXPECT_THAT(passesIn(op("a", "StridedSliceD") + op("b", "stridedsliced") +
                       op("c", "ConcatD", {"a:0", "b:0"})),
              ::testing::Each("StridedSliceConcatFusionPass"));
  const auto gated = [](const std::vector<std::string>& mulInputs) {
    return passesIn(op("c", "Conv") + op("s", "Sigmoid", {"c:0"}) + op("m", "Mul", mulInputs) +
                    op("q", "Quant", {"m:0"}));
  };
  EXPECT_THAT(gated({"s:0", "c:0"}), Contains("TbeConvSigmoidMulQuantFusionPass"));
  EXPECT_THAT(gated({"s:0"}), Not(Contains("TbeConvSigmoidMulQuantFusionPass")));
}

TEST(GraphFusion, IgnoresControlEdgesAndSingleProducers) {
  const std::string ops = op("conv", "Conv2D") + op("cast", "Cast", {"conv:-1"}) +
                          op("a", "StridedSliceD") + op("c", "ConcatD", {"a:0"});
  EXPECT_EQ(outcomeOf(adviseOnGraph(graphOf(ops)), "graph_fusion"), "clean");
}

TEST(GraphFusion, ADamagedGraphCostsThisCheckAlone) {
  for (const std::string& text : {graphOf(op("a", "SplitV")).substr(0, 60), std::string(),
                                  std::string(100, '{'), std::string("} \"\\")}) {
    const Report report = adviseOnGraph(text);
    EXPECT_THAT(outcomeOf(report, "graph_fusion"), HasSubstr("not a whole GE graph"));
    EXPECT_EQ(outcomeOf(report, "aicpu"), "clean");
  }
}

TEST(GraphFusion, NamesTheSettingThatDumpsTheGraph) {
  EXPECT_THAT(outcomeOf(advise(Rank().kernel(0, 1)), "graph_fusion"), HasSubstr("DUMP_GE_GRAPH"));
}

}  // namespace
}  // namespace rankscope::advisor
