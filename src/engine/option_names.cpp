#include "engine/option_names.hpp"

#include <boost/algorithm/string/replace.hpp>

namespace rankscope::engine {

void renameOptions(Notice& notice, const OptionNames& names) {
  const OptionNames usual;
  for (Text* text : {&notice.cause, &notice.remedy}) {
    for (std::string* words : {&text->en, &text->cn}) {
      // Between spaces, since `-d` may be part of a path.
      boost::replace_all(*words, ' ' + usual.input + ' ', ' ' + names.input + ' ');
      boost::replace_all(*words, usual.ranks, names.ranks);
      boost::replace_all(*words, usual.step, names.step);
    }
  }
}

void renamingOptions(const OptionNames& names, const std::function<void()>& work) {
  try {
    work();
  } catch (Error& failure) {
    Notice notice = toNotice(failure, Severity::Unreadable);
    renameOptions(notice, names);
    failure = Error(notice.cause, notice.remedy, notice.file);  // keeps its class
    throw;
  }
}

}  // namespace rankscope::engine
