// From RapidJSON's tokens to the events of a trace.
#pragma once

#include <rapidjson/reader.h>

#include <cstring>
#include <utility>

#include "input/events/trace_stream.hpp"
#include "input/limits.hpp"

namespace rankscope::input::events {

using Spelling = std::pair<std::string_view, Field>;

inline constexpr Spelling kMembers[] = {
    {"ph", Field::Phase},     {"name", Field::Name},  {"cat", Field::Category},
    {"pid", Field::Process},  {"tid", Field::Thread}, {"ts", Field::Time},
    {"dur", Field::Duration}, {"id", Field::FlowId},
};

inline constexpr Spelling kArguments[] = {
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

/// Gives `Sink::take` each event. Between events it calls `Sink::release`: nothing then points into
/// the text.
template <typename Sink>
class EventHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, EventHandler<Sink>> {
 public:
  EventHandler(const std::string& path, Sink& sink) : path_(path), sink_(sink) {}

  /// False if the text is no JSON. Python writes NaN and Infinity as they are.
  bool parse(auto& stream) {
    constexpr unsigned kFlags = rapidjson::kParseInsituFlag |
                                rapidjson::kParseNumbersAsStringsFlag |
                                rapidjson::kParseNanAndInfFlag;
    return !rapidjson::Reader().Parse<kFlags>(stream, *this).IsError();
  }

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
    if (depth_-- == eventDepth_) sink_.take(event_);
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
    if (eventDepth_ == kOutside || depth_ < eventDepth_) sink_.release();
    key_.reset();
    if (++depth_ > kMaxJsonDepth) throwNestedTooDeeply(path_);
  }

  const std::string& path_;
  Sink& sink_;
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

}  // namespace rankscope::input::events
