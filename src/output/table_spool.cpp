#include "output/table_spool.hpp"

#include <fstream>

#include "rankscope/message.hpp"

namespace rankscope::output {

void TableSpool::append(const std::string& key, const Table& rows) {
  Entry& entry = entries_.try_emplace(key, Entry{rows.sharedSchema(), {}}).first->second;
  if (rows.empty()) return;
  if (!file_) file_.emplace(staged_.stage(name_));
  const Bytes bytes = pack(rows);
  file_->write(bytes);
  entry.batches.push_back({size_, bytes.size()});
  size_ += bytes.size();
}

void TableSpool::drain(const std::function<void(const std::map<std::string, TableStream>&)>& use) {
  if (file_) file_->close();
  file_.reset();
  std::map<std::string, TableStream> streams;
  for (const auto& item : entries_) {
    const Entry* entry = &item.second;
    streams[item.first] = {entry->schema, [this, entry](const auto& to) { read(*entry, to); }};
  }
  use(streams);
  entries_.clear();
  size_ = 0;
  staged_.withdraw(name_);
}

void TableSpool::read(const Entry& entry, const TableStream::Consumer& consume) const {
  const std::string path = staged_.stage(name_);
  std::ifstream file(path, std::ios::binary);
  Bytes bytes;
  for (const Extent& batch : entry.batches) {
    bytes.resize(batch.size);
    if (!file.seekg(batch.offset).read(bytes.data(), batch.size)) throwWriteError(path);
    consume(unpack<Table>(bytes));
  }
}

}  // namespace rankscope::output
