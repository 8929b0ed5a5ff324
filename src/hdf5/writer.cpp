// cluster_analysis.h5: /tables/<table>/<column> and /arrays/<view>/<quantity>.
#include <algorithm>
#include <filesystem>

#include "arrays.hpp"
#include "columns.hpp"
#include "output/hdf5_module.hpp"
#include "rankscope/error.hpp"
#include "support/resources.hpp"

namespace rankscope::hdf5 {
namespace {

constexpr const char* kFile = "cluster_analysis.h5";
constexpr const char* kTables = "tables";
constexpr const char* kArrays = "arrays";

/// Copies what `to` lacks and is not stale, without unpacking it.
void copyMembers(hid_t from, hid_t to, const auto& isStale) {
  for (const std::string& name : membersOf(from)) {
    if (hasMember(to, name) || isStale(name)) continue;
    check(H5Ocopy(from, name.c_str(), to, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  }
}

void copyGroup(hid_t from, hid_t to, const char* name, const auto& isStale) {
  if (!hasMember(from, name)) return;
  copyMembers(Handle(H5Gopen2(from, name, H5P_DEFAULT)), Handle(H5Gopen2(to, name, H5P_DEFAULT)),
              isStale);
}

/// Writes a new file and copies the other analyses' tables into it: HDF5 has no transactions.
class Writer final : public output::TableWriter {
 public:
  Writer(const std::string& folder, StagedFiles& staged)
      : target_(std::filesystem::path(folder) / kFile),
        staged_(staged),
        spool_(staged, "h5.spool") {}

  void append(const Table& rows) override {
    if (!rows.schema().textOnly) spool_.append(rows.schema().name, rows);
  }

  void finish() override {
    try {
      spool_.drain([&](const auto& tables) { write(tables); });
    } catch (const Error& failure) {
      throw Error(failure.cause(), failure.remedy(), target_);
    }
  }

  void carryOver(const output::Owned& owned) override {
    if (!std::filesystem::is_regular_file(target_)) {
      if (!hasTables_) staged_.withdraw(kFile);
      return;
    }
    try {
      copyEarlier(owned);
    } catch (const Error& failure) {
      rethrowIfExhausted(failure);
      const Text moveIt = tr("move the file away, or delete it", "请移走或删除该文件");
      throw Error(tr("its earlier tables cannot be kept: {}", "无法保留其中已有的数据表：{}",
                     failure.cause()),
                  failure.remedy().empty() ? moveIt : failure.remedy(), target_);
    }
  }

 private:
  void write(const std::map<std::string, output::TableStream>& tables) {
    hasTables_ = !tables.empty();
    Handle file = createFile(staged_.stage(kFile));
    {
      const Handle columns = createGroup(file, kTables);
      for (const auto& table : tables) writeColumns(columns, table.second);
      const Handle arrays = createGroup(file, kArrays);
      for (const ArrayView& view : arrayViews()) {
        const auto table = tables.find(view.table);
        if (table != tables.end()) view.write(createGroup(arrays, view.name), table->second);
      }
    }
    file.close();
  }

  void copyEarlier(const output::Owned& owned) {
    const Handle earlier = openFile(target_, H5F_ACC_RDONLY);
    Handle file = openFile(staged_.stage(kFile), H5F_ACC_RDWR);
    copyMembers(earlier, file, [](const std::string&) { return false; });
    copyGroup(earlier, file, kTables,
              [&](const std::string& name) { return owned.ownsTable(name); });
    copyGroup(earlier, file, kArrays, [&](const std::string& name) {
      return std::ranges::any_of(arrayViews(), [&](const ArrayView& view) {
        return view.name == name && owned.ownsTable(view.table);
      });
    });
    file.close();
  }

  std::string target_;
  StagedFiles& staged_;
  output::TableSpool spool_;
  bool hasTables_ = false;
};

}  // namespace
}  // namespace rankscope::hdf5

rankscope::output::TableWriter* rankscope::output::rankscopeNewHdf5Writer(const std::string& folder,
                                                                          StagedFiles& staged) {
  return new hdf5::Writer(folder, staged);
}
