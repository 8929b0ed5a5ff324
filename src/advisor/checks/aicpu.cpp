// Kernels that run on the AI CPU instead of the AI Core.
#include <map>
#include <set>
#include "advisor/check.hpp"
#include "advisor/checks/shared/call_stacks.hpp"
#include "advisor/checks/shared/flagged_kernels.hpp"
#include "advisor/subjects.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

const Text kTitle{"AICPU Issues", "AICPU算子"};

/// The data types with which an operator runs on the AI Core; empty if any does.
struct SupportedTypes {
  std::string input;
  std::string output;
};

using TypeTable = std::map<std::string, SupportedTypes, std::less<>>;

TypeTable typeTableOf(const Rule& rules) {
  TypeTable table;
  for (const Rule& entry : rules.entries()) {
    SupportedTypes& types = table[lowerCase(entry.key)];
    if (entry.entries().empty()) continue;
    types.input = lowerCase(entry["input"].text());
    const Rule* output = entry.find("output");
    types.output = output == nullptr ? types.input : lowerCase(output->text());
  }
  return table;
}

/// Dumps spell one type as `DT_BF16` or `BF16`, and another as `DOUBLE` or `FLOAT64`.
std::string plainType(std::string_view type) {
  std::string plain = lowerCase(trimmed(type));
  if (plain.starts_with("dt_")) plain.erase(0, 3);
  return plain == "double" ? "float64" : plain;
}

std::set<std::string> typesIn(std::string_view list, char separator) {
  std::set<std::string> types;
  for (const std::string_view type : split(list, separator)) types.insert(plainType(type));
  types.erase("");
  types.erase("undefined");
  return types;
}

/// When kernels run on the AI CPU, and on no other core. They may well run beside each other.
Ns exposedTime(const RankView& rank) {
  std::vector<Interval> others;
  for (const Kernel& kernel : rank->kernels) {
    if (rank.computes(kernel) && rank.time().isOnDevice(kernel) &&
        rank.classOf(kernel) != KernelClass::AiCpu)
      others.push_back(kernel.span);
  }
  return rank.time().work.length() - IntervalSet(std::move(others)).length();
}

std::vector<std::string> subjectsOf(const RankView& rank, std::span<const Row> rows) {
  std::set<std::string_view> types;
  for (const Row row : rows) types.insert(rank->kernels[row].typeOrName().view());
  std::vector<std::string> subjects(types.size());
  std::ranges::transform(types, subjects.begin(), kernelSubject);
  return subjects;
}

class Aicpu final : public Check {
 public:
  explicit Aicpu(const Rule& rules) : minDuration_(rules["min_duration_us"].duration()) {
    for (const Rule& table : rules["type_table"].entries()) {
      typeTables_[Version::ofKey(table)] = typeTableOf(table);
    }
    for (const Rule& remedy : rules["remedy_table"].entries()) {
      remedies_[lowerCase(remedy.key)] = remedy.wording();
    }
  }

  std::optional<Hit> examine(const RankView& rank) const override {
    rank.requireOfKernels([](const Kernel& k) { return static_cast<bool>(k.core); },
                          tr("core type", "所用核的类型"));
    std::vector<Row> rows;
    bool fires = false;
    for (Row row = 0; row < std::ssize(rank->kernels); ++row) {
      if (rank.classOf(rank->kernels[row]) != KernelClass::AiCpu) continue;
      rows.push_back(row);
      fires = fires || rank->kernels[row].span.length() >= minDuration_;
    }
    if (!fires) return std::nullopt;

    std::vector<Text> remedies = remediesFor(rank, rows);
    Hit hit = hitOfKernels(
        rank, rows,
        tr("{} ran on the AI CPU, which is much slower than the AI Core.",
           "{} 个算子在 AI CPU 上执行，速度远低于 AI Core，", counted(rows.size(), "kernel")));
    hit.stakeNs = exposedTime(rank);
    if (hit.stakeNs < hit.found.time) {
      hit.problem += tr(" Other kernels hide all but {:.3f} ms of it.",
                        "其中未被其他算子掩盖的只有 {:.3f} ms。", msFromNs(hit.stakeNs));
    }
    hit.signOf = subjectsOf(rank, rows);
    hit.remedies = std::move(remedies);
    adviseStacks(rank, hit);
    Evidence& evidence = hit.evidence.emplace_back(
        sheetOf(kTitle, joined({{{"op_name"}, {"op_type"}, realColumn("task_duration")},
                                tensorColumns(),
                                {{"stack_info"}}})));
    for (const Row row : rows) {
      const Kernel& k = rank->kernels[row];
      addKernelRow(evidence.rows, {k.name, k.type, usFromNs(k.span.length())}, k,
                   {rank.stackOf(k.frameworkCall)});
    }
    return hit;
  }

 private:
  std::vector<Text> remediesFor(const RankView& rank, const std::vector<Row>& rows) const {
    std::vector<Text> remedies{tr("Rewrite the code so that it does without these operators.",
                                  "请修改代码以避免使用这些算子。")};
    std::set<std::array<std::uint32_t, 3>> seen;
    std::set<std::string> said;
    const auto add = [&](const Text& remedy) {
      if (!remedy.empty() && rank.suits(remedy) && said.insert(remedy.en).second)
        remedies.push_back(remedy);
    };
    for (const Row row : rows) {
      const Kernel& k = rank->kernels[row];
      if (!seen.insert({k.type.index(), k.inputs.dataTypes.index(), k.outputs.dataTypes.index()})
               .second) {
        continue;
      }
      const std::string type = lowerCase(k.type.view());
      if (const auto found = remedies_.find(type); found != remedies_.end()) add(found->second);
      if (typesIn(k.inputs.dataTypes.view(), ';').contains("float64")) {
        add(tr("Convert the double inputs of {} to float.", "请将 {} 的 double 输入转换为 float。",
               k.type.view()));
      }
      if (const SupportedTypes* supported = supportedTypes(type, rank.versions())) {
        add(conversion(k, k.inputs, supported->input));
        add(conversion(k, k.outputs, supported->output));
      }
    }
    return remedies;
  }

  const SupportedTypes* supportedTypes(std::string_view type, const Versions& versions) const {
    const TypeTable* table = nullptr;
    for (const auto& [since, candidate] : typeTables_) {
      if (versions.hasCann(since)) table = &candidate;
    }
    if (table == nullptr) return nullptr;
    auto found = table->find(type);
    if (found == table->end()) found = table->find("others");
    return found == table->end() || found->second.input.empty() ? nullptr : &found->second;
  }

  static Text conversion(const Kernel& kernel, const Tensors& tensors,
                         const std::string& supported) {
    const std::set<std::string> allowed = typesIn(supported, ' ');
    std::string odd;
    for (const std::string& type : typesIn(tensors.dataTypes.view(), ';')) {
      if (!allowed.contains(type)) appendItem(odd, type);
    }
    if (odd.empty()) return {};
    return tr("{} has no AI Core kernel for {}; convert to one of: {}.",
              "{} 没有支持 {} 的 AI Core 实现，请转换为以下类型之一：{}。", kernel.type.view(), odd,
              supported);
  }

  Ns minDuration_;
  std::map<Version, TypeTable> typeTables_;
  std::map<std::string, Text> remedies_;
};

const CheckRegistration<Aicpu> registration({
    .name = "aicpu",
    .dimension = Dimension::Computation,
    .title = kTitle,
    .needs = Part::Kernels,
    .wants = Part::FrameworkCalls | Part::CallStacks,
});

}  // namespace
}  // namespace rankscope::advisor
