#include "input/events/trace_stream.hpp"

#include <rapidjson/reader.h>
#include <zlib.h>

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "input/input_file.hpp"
#include "input/limits.hpp"
#include "input/microseconds.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input::events {
namespace {

using Spelling = std::pair<std::string_view, Field>;

constexpr Spelling kMembers[] = {
    {"ph", Field::Phase},     {"name", Field::Name},  {"cat", Field::Category},
    {"pid", Field::Process},  {"tid", Field::Thread}, {"ts", Field::Time},
    {"dur", Field::Duration}, {"id", Field::FlowId},
};

constexpr Spelling kArguments[] = {
    {"connection_id", Field::Connection},
    {"correlation", Field::Connection},
    {"level", Field::Layer},
    {"Call stack", Field::Stack},
    {"Task Type", Field::TaskType},
    {"Physic Stream Id", Field::Stream},
    {"Stream Id", Field::Stream},
    {"stream", Field::Stream},
    {"device", Field::Device},
    {"Task Id", Field::TaskId},
    {"Model Id", Field::ModelId},
    {"Subtask Id", Field::ContextId},
    {"data_type", Field::DataType},
    {"alg_type", Field::Algorithm},
    {"count", Field::Count},
    {"retry", Field::Retry},
    {"rank_size", Field::GroupSize},
    {"transport type", Field::Transport},
    {"link type", Field::Link},
    {"rdma_type", Field::RdmaType},
    {"src rank", Field::Source},
    {"dst rank", Field::Destination},
    {"size(Byte)", Field::Bytes},
    {"event_type", Field::MarkType},
    {"domain", Field::Domain},
    {"MHz", Field::Megahertz},
    {"name", Field::Label},
    {"labels", Field::Label},
};

std::optional<Field> fieldNamed(std::span<const Spelling> spellings, std::string_view key) {
  for (const auto& [spelling, field] : spellings) {
    if (spelling.size() == key.size() && spelling[0] == key[0] && spelling == key) return field;
  }
  return std::nullopt;
}

/// The bytes of a plain or gzipped file, as a RapidJSON stream. Past the end they are 0.
class ByteStream {
 public:
  using Ch = char;

  ByteStream(const std::string& path, bool force) : path_(path), force_(force) {
    const InputFile readable(path);
    file_.reset(gzopen(path.c_str(), "rbe"));
    if (!file_) throw std::bad_alloc();
    refill();
    if (std::string_view(next_, end_).starts_with("\xEF\xBB\xBF")) {
      for (int i = 0; i < 3; ++i) Take();
    }
  }

  char Peek() const { return *next_; }
  char Take() {
    const char taken = *next_;
    if (++next_ == end_) refill();
    return taken;
  }
  std::size_t Tell() const {
    return atEnd_ ? size_ : size_ - static_cast<std::size_t>(end_ - next_);
  }
  bool atEnd() const { return atEnd_; }

  // Only for parsing in place, which is not done.
  static char* PutBegin() { return nullptr; }
  static void Put(char /*byte*/) {}
  static std::size_t PutEnd(char* /*begin*/) { return 0; }

 private:
  void refill() {
    const int count = gzread(file_.get(), buffer_.data(), static_cast<unsigned>(buffer_.size()));
    int status = Z_OK;
    const char* reason = gzerror(file_.get(), &status);
    if (status != Z_OK) throwDamaged(path_, tr("cannot be read: {}", "无法读取：{}", reason));
    size_ += static_cast<std::size_t>(count);
    if (!force_ && size_ > maxFileSize(FileKind::Json)) {
      throw LimitError(tr("it unpacks to more than the size limit of {} GiB",
                          "解压后超过 {} GiB 的上限", maxFileSize(FileKind::Json) >> 30),
                       tr("give --force to read it anyway", "如需读取，请加上 --force"), path_);
    }
    atEnd_ = count == 0;
    if (atEnd_) buffer_[0] = '\0';
    next_ = buffer_.data();
    end_ = next_ + (atEnd_ ? 1 : count);
  }

  const std::string& path_;
  bool force_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, gzclose};
  std::vector<char> buffer_ = std::vector<char>(std::size_t{1} << 16);
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  std::size_t size_ = 0;
  bool atEnd_ = false;
};

class EventHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, EventHandler> {
 public:
  EventHandler(const std::string& path, const std::function<void(const TraceEvent&)>& visit)
      : path_(path), visit_(visit) {}

  bool foundEvents() const { return foundEvents_; }

  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    key_.reset();
    const std::string_view key(text, size);
    if (depth_ == eventDepth_) {
      key_ = fieldNamed(kMembers, key);
      inArguments_ = key == "args";
    } else if (eventDepth_ != kOutside && depth_ == eventDepth_ + 1 && inArguments_) {
      key_ = fieldNamed(kArguments, key);
    } else if (depth_ == 1) {
      atEventList_ = key == "traceEvents";
    }
    return true;
  }

  /// Numbers come here too.
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (key_) event_.set(*key_, {text, size});
    return Default();
  }
  bool Default() {
    key_.reset();
    return true;
  }

  bool StartObject() {
    descend();
    if (depth_ == eventDepth_) event_.clear();
    return true;
  }
  bool EndObject(rapidjson::SizeType /*members*/) {
    if (depth_-- == eventDepth_) visit_(event_);
    return true;
  }

  bool StartArray() {
    descend();
    if (depth_ == 1 || (depth_ == 2 && atEventList_)) {
      eventDepth_ = depth_ + 1;
      foundEvents_ = true;
    }
    return true;
  }
  bool EndArray(rapidjson::SizeType /*elements*/) {
    if (depth_-- + 1 == eventDepth_) eventDepth_ = kOutside;
    return true;
  }

 private:
  static constexpr std::size_t kOutside = 0;

  void descend() {
    key_.reset();
    if (++depth_ > kMaxJsonDepth) throwNestedTooDeeply(path_);
  }

  const std::string& path_;
  const std::function<void(const TraceEvent&)>& visit_;
  TraceEvent event_;
  std::optional<Field> key_;
  std::size_t depth_ = 0;
  std::size_t eventDepth_ = kOutside;
  bool inArguments_ = false;
  bool atEventList_ = false;
  bool foundEvents_ = false;
};

}  // namespace

std::optional<std::int64_t> TraceEvent::integer(Field field) const {
  std::string_view text = (*this)[field];
  if (text.ends_with(".0")) text.remove_suffix(2);
  return parseInteger(text);
}

std::optional<Ns> TraceEvent::time(Field field) const {
  return parseMicroseconds((*this)[field]);
}

void forEachTraceEvent(const std::string& path, bool force,
                       const std::function<void(const TraceEvent&)>& visit) {
  // Python writes NaN and Infinity as they are.
  constexpr unsigned kFlags =
      rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag;
  ByteStream bytes(path, force);
  EventHandler handler(path, visit);
  if (!rapidjson::Reader().Parse<kFlags>(bytes, handler) || !bytes.atEnd()) {
    throwDamaged(path, bytes.atEnd() ? tr("the JSON is cut off", "JSON 不完整")
                                     : tr("the JSON is malformed at byte {}",
                                          "JSON 在第 {} 字节处格式错误", bytes.Tell()));
  }
  if (!handler.foundEvents()) {
    throwDamaged(path, tr("it holds no list of trace events", "其中没有 trace 事件列表"));
  }
}

}  // namespace rankscope::input::events
