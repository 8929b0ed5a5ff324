# CPack runs this before it packs the tarball. It adds every library that the program needs, with
# its licence, but for glibc and Open MPI, which must be the site's own.

cmake_policy(VERSION 3.22)
if(NOT CPACK_GENERATOR STREQUAL "TGZ")
  return()
endif()

set(root ${CPACK_TEMPORARY_INSTALL_DIRECTORY})
set(left_to_the_site "^ld-linux" "^lib(c|m|dl|pthread|resolv|rt|util|mpi|rankscope)\\.so")

# Debian and Ubuntu keep a library's licence with its package.
function(add_licence_of library)
  get_filename_component(name ${library} NAME)
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" owner "${owner}")
  if(EXISTS /usr/share/doc/${owner}/copyright)
    configure_file(/usr/share/doc/${owner}/copyright ${root}/share/doc/rankscope/licences/${owner}
                   COPYONLY)
  else()
    message(WARNING "found no licence for ${name}; add it before you pass the tarball on")
  endif()
endfunction()

# bundle(FILE FOLDER): copies what FILE needs, and cannot yet find in the tarball, to FOLDER beside it.
function(bundle name folder)
  file(GLOB_RECURSE path ${root}/${name})
  get_filename_component(lib ${path} DIRECTORY)
  file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${path} RESOLVED_DEPENDENCIES_VAR needed
       CONFLICTING_DEPENDENCIES_PREFIX twice PRE_EXCLUDE_REGEXES ${left_to_the_site})
  foreach(library ${needed})
    get_filename_component(soname ${library} NAME)
    if(NOT EXISTS ${lib}/rankscope/${soname})
      configure_file(${library} ${lib}/${folder}/${soname} COPYONLY)
      add_licence_of(${library})
    endif()
  endforeach()
endfunction()

bundle(librankscope.so rankscope)
# Apart, so that the site's MPI does not pick up the curl and Kerberos libraries that HDF5 brings.
bundle(librankscope_hdf5.so rankscope/hdf5)
bundle(librankscope_archive.so rankscope/archive)
