#include "input/csv_reader.hpp"
#include "input/info_files.hpp"
#include "input/summaries/fields.hpp"
#include "input/summaries/summary_files.hpp"

namespace rankscope::input {

std::vector<StepTime> readStepTraceCsv(const std::string& path) {
  CsvReader csv(path, {"Computing"});
  const CsvReader::Column step = csv.requiredColumn({"Step"});
  const CsvReader::Column device = csv.column({"Device_id"});
  std::vector<CsvReader::Column> columns;
  columns.reserve(kStepTimeFields.size());
  for (const StepTimeField& field : kStepTimeFields) {
    const bool inEveryVersion = field.member != &StepTime::preparing;
    columns.push_back(inEveryVersion ? csv.requiredColumn({field.csvName})
                                     : csv.column({field.csvName}));
  }

  std::vector<StepTime> times;
  while (csv.next()) {
    StepTime& time = times.emplace_back();
    time.step = std::max(csv.integer(step).value_or(kNoStep), kNoStep);
    if ((time.step == kNoStep) != (times.front().step == kNoStep)) {
      csv.fail(tr("only some rows have a step, as if a sum had been added",
                  "只有部分行有 step，可能是后加的汇总行"));
    }
    time.device = asIndex(csv.integer(device)).value_or(kNoDevice);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      time.*kStepTimeFields.at(i).member = csv.real(columns[i]);
    }
  }
  return times;
}

}  // namespace rankscope::input
