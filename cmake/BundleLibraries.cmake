# CPack runs this before it packs the tarball. It adds every library that the program needs, with
# its licence, but for glibc and Open MPI, which must be the site's own. They come from
# CPACK_RANKSCOPE_LIBRARIES in a portable build, and else from this system.

cmake_policy(VERSION 3.22)
if(NOT CPACK_GENERATOR STREQUAL "TGZ")
  return()
endif()

set(root ${CPACK_TEMPORARY_INSTALL_DIRECTORY})
set(licences ${root}/share/doc/rankscope/licences)
set(left_to_the_site "^(ld-linux|lib(c|m|dl|pthread|resolv|rt|util|mpi|rankscope)\\.so)")

if(CPACK_RANKSCOPE_LIBRARIES)
  # CMake's own search would prefer this system's libraries.
  function(find_needed result file)
    execute_process(COMMAND ${CPACK_RANKSCOPE_OBJDUMP} -p ${file} OUTPUT_VARIABLE headers
                    COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "NEEDED +[^\n]+" names "${headers}")
    list(TRANSFORM names REPLACE "NEEDED +" "")
    list(FILTER names EXCLUDE REGEX "${left_to_the_site}")
    list(TRANSFORM names PREPEND ${CPACK_RANKSCOPE_LIBRARIES}/lib/ OUTPUT_VARIABLE direct)
    set(all ${direct})
    foreach(library ${direct})
      find_needed(indirect ${library})
      list(APPEND all ${indirect})
    endforeach()
    list(REMOVE_DUPLICATES all)
    set(${result} "${all}" PARENT_SCOPE)
  endfunction()

  function(add_licence_of name)
    file(COPY ${CPACK_RANKSCOPE_LIBRARIES}/licences/${name}/ DESTINATION ${licences})
  endfunction()

  add_licence_of(common)
else()
  function(find_needed result file)
    file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${file} RESOLVED_DEPENDENCIES_VAR all
         CONFLICTING_DEPENDENCIES_PREFIX twice PRE_EXCLUDE_REGEXES ${left_to_the_site})
    set(${result} "${all}" PARENT_SCOPE)
  endfunction()

  # Debian and Ubuntu keep a library's licence with its package.
  function(add_licence_of name)
    execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
    string(REGEX MATCH "^[^:]+" owner "${owner}")
    if(EXISTS /usr/share/doc/${owner}/copyright)
      configure_file(/usr/share/doc/${owner}/copyright ${licences}/${owner} COPYONLY)
    else()
      message(WARNING "found no licence for ${name}; add it before you pass the tarball on")
    endif()
  endfunction()
endif()

# bundle(FILE FOLDER): copies what FILE needs, and cannot yet find in the tarball, to FOLDER beside it.
function(bundle name folder)
  file(GLOB_RECURSE path ${root}/${name})
  get_filename_component(lib ${path} DIRECTORY)
  find_needed(needed ${path})
  foreach(library ${needed})
    get_filename_component(soname ${library} NAME)
    if(NOT EXISTS ${lib}/rankscope/${soname})
      configure_file(${library} ${lib}/${folder}/${soname} COPYONLY)
      execute_process(COMMAND ${CPACK_RANKSCOPE_STRIP} --strip-debug ${lib}/${folder}/${soname})
      add_licence_of(${soname})
    endif()
  endforeach()
endfunction()

bundle(librankscope.so rankscope)
# Apart, so that the site's MPI does not pick up the curl and Kerberos libraries that HDF5 brings.
bundle(librankscope_hdf5.so rankscope/hdf5)
bundle(librankscope_archive.so rankscope/archive)
