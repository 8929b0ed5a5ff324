#include "arrays.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "rankscope/rank_info.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::hdf5 {
namespace {

using Place = std::pair<std::int64_t, std::int64_t>;
/// The cells that have a value, by the labels of their row and column.
using Cells = std::map<Place, double>;
using Labels = std::vector<std::int64_t>;

Labels writeAxis(hid_t group, const char* name, const std::set<std::int64_t>& found) {
  Labels labels(found.begin(), found.end());
  Dataset axis(group, name, H5T_NATIVE_INT64, {labels.size()}, {labels.size()});
  if (!labels.empty()) axis.write({0}, {labels.size()}, labels.data());
  axis.handle().close();
  return labels;
}

struct Axes {
  Labels rows;
  Labels columns;
  std::string names;
};

/// Only the tiles that hold a value are written: a link matrix of 10,000 ranks is nearly empty.
void writeArray(hid_t group, const Column& quantity, const Axes& axes, const Cells& cells,
                double absent) {
  constexpr hsize_t kTile = 64;
  const auto indexIn = [](const Labels& labels, std::int64_t label) -> hsize_t {
    return std::ranges::lower_bound(labels, label) - labels.begin();
  };
  std::map<Extent, std::vector<std::pair<Place, double>>> tiles;
  for (const auto& [place, value] : cells) {
    const hsize_t row = indexIn(axes.rows, place.first);
    const hsize_t column = indexIn(axes.columns, place.second);
    tiles[{row - row % kTile, column - column % kTile}].push_back(
        {{row % kTile, column % kTile}, value});
  }

  const Extent size{axes.rows.size(), axes.columns.size()};
  Dataset array(group, quantity.name, H5T_NATIVE_DOUBLE, size, {kTile, kTile}, &absent);
  setAttribute(array.handle(), "units", quantity.unit);
  setAttribute(array.handle(), "meaning", quantity.meaning);
  setAttribute(array.handle(), "axes", axes.names);
  for (const auto& [start, members] : tiles) {
    const Extent count{std::min(kTile, size[0] - start[0]), std::min(kTile, size[1] - start[1])};
    std::vector<double> block(count[0] * count[1], absent);
    for (const auto& [place, value] : members) block[place.first * count[1] + place.second] = value;
    array.write(start, count, block.data());
  }
  array.handle().close();
}

/// A rank with several devices gets the maximum of each time.
void writeStepTimes(hid_t group, const output::TableStream& table) {
  const std::vector<Column>& columns = table.schema->columns;
  std::vector<Cells> times(columns.size());
  std::set<std::int64_t> ranks;
  std::set<std::int64_t> steps;
  table.read([&](const Table& rows) {
    for (std::size_t row = 0; row < rows.rowCount(); ++row) {
      const std::optional<std::int64_t> rank = parseInteger(rows.at(row, "index").text());
      if (rows.at(row, "type").text() != "rank" || !rank) continue;
      const Place place{*rank, parseInteger(rows.at(row, "step").text()).value_or(kNoStep)};
      ranks.insert(place.first);
      steps.insert(place.second);
      for (std::size_t i = 0; i < columns.size(); ++i) {
        const Cell cell = rows.at(row, i);
        if (columns[i].unit.empty() || cell.isNull()) continue;
        double& time = times[i].try_emplace(place, cell.real()).first->second;
        time = std::max(time, cell.real());
      }
    }
  });
  const Axes axes{writeAxis(group, "rank", ranks), writeAxis(group, "step", steps), "rank, step"};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].unit.empty()) writeArray(group, columns[i], axes, times[i], std::nan(""));
  }
}

void writeLinkMatrix(hid_t group, const output::TableStream& table) {
  Cells sizes;
  Cells times;
  std::set<std::int64_t> ranks;
  table.read([&](const Table& rows) {
    const std::size_t statistic = rows.columnIndex("hccl_op_name");
    for (std::size_t row = 0; row < rows.rowCount(); ++row) {
      if (rows.at(row, statistic).text() != "Total Op Info") continue;
      const Place link{rows.at(row, "src_rank").integer(), rows.at(row, "dst_rank").integer()};
      ranks.insert({link.first, link.second});
      sizes[link] += rows.at(row, "transit_size").real();
      times[link] += rows.at(row, "transit_time").real();
    }
  });
  Cells bandwidths;
  for (const auto& [link, time] : times) {
    if (time > 0) bandwidths[link] = sizes[link] / time;
  }
  const Labels labels = writeAxis(group, "rank", ranks);
  const Axes axes{labels, labels, "sending rank, receiving rank"};
  const auto write = [&](const char* name, const char* unit, const char* meaning,
                         const Cells& cells, double absent) {
    writeArray(group, {name, ColumnType::Real, unit, meaning}, axes, cells, absent);
  };
  write("transit_size", "MB", "Data moved in all steps and groups", sizes, 0);
  write("transit_time", "ms", "The time that took", times, 0);
  write("bandwidth", "GB/s", "Size / time", bandwidths, std::nan(""));
}

constexpr std::array<ArrayView, 2> kViews{{
    {"step_times", "ClusterStepTraceTime", writeStepTimes},
    {"link_matrix", "ClusterCommunicationMatrix", writeLinkMatrix},
}};

}  // namespace

std::span<const ArrayView> arrayViews() {
  return kViews;
}

}  // namespace rankscope::hdf5
