#include "input/events/trace_stream.hpp"

#include <rapidjson/reader.h>

#include <cstring>
#include <utility>

#include "input/events/trace_text.hpp"
#include "input/input_file.hpp"
#include "input/limits.hpp"
#include "input/microseconds.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input::events {
namespace {

/// `TraceText` as a stream that RapidJSON parses in place.
struct InPlaceStream {
  using Ch = char;

  explicit InPlaceStream(TraceText& source) : text(&source), next(source.begin()) {}
  // The parser copies its stream there and back for each token. Copying more than it needs stalls
  // the processor on the stores just made, and halves the speed.
  InPlaceStream(const InPlaceStream& other) : text(other.text), next(other.next) {}
  InPlaceStream& operator=(const InPlaceStream& other) {
    if (this != &other) next = other.next;
    return *this;
  }

  char Peek() const { return *next != '\0' ? *next : text->readOn(next); }
  char Take() { return *next++; }
  std::size_t Tell() const { return text->offsetOf(next); }

  char* PutBegin() { return unescaped = next; }
  void Put(char byte) { *unescaped++ = byte; }
  std::size_t PutEnd(const char* begin) const { return unescaped - begin; }

  TraceText* text;
  char* unescaped = nullptr;
  char* next;
};

}  // namespace
}  // namespace rankscope::input::events

/// Parsing numbers in place depends on it.
template <>
struct rapidjson::StreamTraits<rankscope::input::events::InPlaceStream> {
  static constexpr int copyOptimization = 1;
};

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
    {"Input Dims", Field::InputShapes},
    {"Input type", Field::InputTypes},
    {"Device Id", Field::MemoryDevice},
    {"Addr", Field::Address},
    {"Bytes", Field::Change},
    {"Total Allocated", Field::Allocated},
    {"Total Reserved", Field::Reserved},
};

/// Unrolled, each comparison is with a constant and takes an instruction or two.
template <const auto& Spellings>
std::optional<Field> fieldNamed(std::string_view key) {
#pragma GCC unroll 40
  for (const auto& [spelling, field] : Spellings) {
    if (key.size() == spelling.size() &&
        std::memcmp(key.data(), spelling.data(), spelling.size()) == 0) {
      return field;
    }
  }
  return std::nullopt;
}

class EventHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, EventHandler> {
 public:
  EventHandler(const std::string& path, InPlaceStream& stream,
               const std::function<void(const TraceEvent&)>& visit)
      : path_(path), stream_(stream), visit_(visit) {}

  bool foundEvents() const { return foundEvents_; }

  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    key_.reset();
    const std::string_view key(text, size);
    if (depth_ == eventDepth_) {
      key_ = fieldNamed<kMembers>(key);
      inArguments_ = key == "args";
    } else if (eventDepth_ != kOutside && depth_ == eventDepth_ + 1 && inArguments_) {
      key_ = fieldNamed<kArguments>(key);
    } else if (depth_ == 1) {
      atEventList_ = key == "traceEvents";
    }
    return true;
  }

  /// Numbers come here too.
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (key_) event_.set(*key_, {text, size});
    if (list_) addToList({text, size});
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
    if (list_ && depth_ == listDepth_) addToList({});
    if (key_ == Field::InputShapes || key_ == Field::InputTypes) {
      list_ = key_;
      listDepth_ = depth_ + 1;
      listText().clear();
    }
    descend();
    if (depth_ == 1 || (depth_ == 2 && atEventList_)) {
      eventDepth_ = depth_ + 1;
      foundEvents_ = true;
    }
    return true;
  }
  bool EndArray(rapidjson::SizeType /*elements*/) {
    if (list_ && depth_ == listDepth_) {
      if (!listText().empty()) event_.set(*list_, std::string_view(listText()).substr(1));
      list_.reset();
    }
    if (depth_-- + 1 == eventDepth_) eventDepth_ = kOutside;
    return true;
  }

 private:
  static constexpr std::size_t kOutside = 0;

  std::string& listText() { return listTexts_[list_ == Field::InputShapes ? 0 : 1]; }

  /// Each input begins with a `;`.
  void addToList(std::string_view value) {
    std::string& text = listText();
    if (depth_ == listDepth_) {
      text += ';';
    } else if (!text.ends_with(';')) {
      text += ',';
    }
    text += value;
  }

  void descend() {
    // An event's fields point into the text. Outside one, nothing does.
    if (eventDepth_ == kOutside || depth_ < eventDepth_)
      stream_.next = stream_.text->slide(stream_.next);
    key_.reset();
    if (++depth_ > kMaxJsonDepth) throwNestedTooDeeply(path_);
  }

  const std::string& path_;
  InPlaceStream& stream_;
  const std::function<void(const TraceEvent&)>& visit_;
  TraceEvent event_;
  std::optional<Field> key_;
  std::optional<Field> list_;  ///< the field whose list is open, at `listDepth_`
  std::size_t listDepth_ = 0;
  std::array<std::string, 2> listTexts_;
  std::size_t depth_ = 0;
  std::size_t eventDepth_ = kOutside;
  bool inArguments_ = false;
  bool atEventList_ = false;
  bool foundEvents_ = false;
};

}  // namespace

std::optional<std::int64_t> TraceEvent::integer(Field field) const {
  if (!has(field)) return std::nullopt;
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
  constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag |
                              rapidjson::kParseNanAndInfFlag;
  TraceText text(path, force);
  InPlaceStream stream(text);
  EventHandler handler(path, stream, visit);
  const bool isWhole = !rapidjson::Reader().Parse<kFlags>(stream, handler).IsError();
  const bool isAtEnd = stream.Peek() == '\0' && text.endsAt(stream.next);
  if (!isWhole || !isAtEnd) {
    throwDamaged(path, isAtEnd ? tr("the JSON is cut off", "JSON 不完整")
                               : tr("the JSON is malformed at byte {}",
                                    "JSON 在第 {} 字节处格式错误", stream.Tell()));
  }
  if (!handler.foundEvents()) {
    throwDamaged(path, tr("it holds no list of trace events", "其中没有 trace 事件列表"));
  }
}

}  // namespace rankscope::input::events
