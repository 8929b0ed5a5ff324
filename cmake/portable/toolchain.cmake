# Builds for the processor RANKSCOPE_ARCH with what scripts/toolchain.sh has put into the folder
# RANKSCOPE_TOOLCHAIN. No header or library of this system is used, even for its own processor.

set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES RANKSCOPE_ARCH RANKSCOPE_TOOLCHAIN)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${RANKSCOPE_ARCH})

set(triple ${RANKSCOPE_ARCH}-conda-linux-gnu)
set(sysroot ${RANKSCOPE_TOOLCHAIN}/compiler/${triple}/sysroot)
set(libraries ${RANKSCOPE_TOOLCHAIN}/libraries)
set(CMAKE_C_COMPILER ${RANKSCOPE_TOOLCHAIN}/compiler/bin/${triple}-gcc)
set(CMAKE_CXX_COMPILER ${RANKSCOPE_TOOLCHAIN}/compiler/bin/${triple}-g++)
# Code that is tested with GCC 12, ours or a library's, gets these through other headers there.
set(CMAKE_CXX_FLAGS_INIT "-include algorithm -include cstdint")
# The libraries' libstdc++ is newer than the compiler's.
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT "-L${libraries}/lib -Wl,-rpath-link,${libraries}/lib")
endforeach()
set(CMAKE_BUILD_RPATH ${libraries}/lib)
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "")

if(RANKSCOPE_ARCH STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
  set(CMAKE_CROSSCOMPILING_EMULATOR env)
else()
  set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${RANKSCOPE_ARCH}-static -L ${sysroot})
endif()

set(CMAKE_FIND_ROOT_PATH ${libraries} ${RANKSCOPE_TOOLCHAIN}/headers ${sysroot})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(PKG_CONFIG_EXECUTABLE false CACHE FILEPATH "")
file(GLOB cereal_DIR ${RANKSCOPE_TOOLCHAIN}/headers/lib/*/cmake/cereal)

# These would otherwise ask this system's compiler wrappers.
set(HDF5_NO_FIND_PACKAGE_CONFIG_FILE ON)
set(HDF5_C_COMPILER_EXECUTABLE false CACHE FILEPATH "")
set(CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
