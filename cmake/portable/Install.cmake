# What a portable tarball has besides: all that a compiler needs for a plug-in or an embedding
# program, since the site has other versions of these libraries, or none.

set(libraries ${RANKSCOPE_TOOLCHAIN}/libraries)
install(DIRECTORY ${libraries}/include/fmt ${RANKSCOPE_TOOLCHAIN}/headers/include/cereal TYPE INCLUDE)

# A process has one libstdc++, and the site's may be too old for the library.
string(REGEX MATCH "^[0-9]+" fmt_major ${fmt_VERSION})
foreach(library libfmt.so.${fmt_major} libstdc++.so.6)
  target_link_libraries(rankscope_library INTERFACE
    $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/rankscope/${library}>)
endforeach()
target_link_libraries(rankscope_library INTERFACE $<BUILD_INTERFACE:fmt::fmt>
                      $<BUILD_INTERFACE:cereal::cereal>)

set(CPACK_GENERATOR TGZ)
string(APPEND CPACK_PACKAGE_FILE_NAME -glibc${RANKSCOPE_GLIBC})
set(CPACK_RANKSCOPE_LIBRARIES ${libraries})
set(CPACK_RANKSCOPE_OBJDUMP ${CMAKE_OBJDUMP})
