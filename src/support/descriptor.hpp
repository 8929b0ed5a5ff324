// An open file descriptor.
#pragma once

#include <unistd.h>

namespace rankscope {

class Descriptor {
 public:
  /// Takes the result of `open`, which may be -1.
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (isOpen()) close(number_);
  }

  bool isOpen() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace rankscope
