// Telling a machine that has run out of something from a dump that is damaged.
#pragma once

#include <exception>

namespace rankscope {

/// Throws `ResourceError` if the `errno` value `code` says that memory or file descriptors have run
/// out.
void throwIfExhausted(int code);

/// Whether `failure` is the machine's: a `ResourceError`, or what the standard library throws for
/// want of memory, file descriptors or disk space.
bool isExhaustion(const std::exception& failure);

/// For a handler that is about to blame a dump: throws `failure` as a `ResourceError` if it is the
/// machine's.
void rethrowIfExhausted(const std::exception& failure);

}  // namespace rankscope
