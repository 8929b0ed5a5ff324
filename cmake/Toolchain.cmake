# Compiler settings for every target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Without fused multiply-add, aarch64 and x86-64 give the same digits.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off
                    -fno-semantic-interposition -fno-plt)
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # Bytes beyond ASCII then compare and hash as on x86-64.
  add_compile_options(-fsigned-char)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Leaving members to their defaults is what designated initialisers are for. GCC 12 misreads
  # std::string concatenation as overlapping copies (GCC bug 105329).
  add_compile_options(-Wno-missing-field-initializers -Wno-restrict)
endif()
if(RANKSCOPE_WERROR)
  add_compile_options(-Werror)
endif()
if(RANKSCOPE_SANITIZE)
  # Instrumented code draws false warnings, so they are no errors here.
  set(SANITIZER_OPTIONS -O0 -g1 -UNDEBUG -D_GLIBCXX_ASSERTIONS -Wno-error
                        -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
  add_compile_options(${SANITIZER_OPTIONS})
  add_link_options(-fsanitize=address,undefined)
endif()

# What the current folder compiles is only linked with the sanitizers. Its objects are then those
# of the normal build, and come from ccache.
function(rankscope_leave_uninstrumented)
  get_directory_property(options COMPILE_OPTIONS)
  list(REMOVE_ITEM options ${SANITIZER_OPTIONS})
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")
endfunction()
