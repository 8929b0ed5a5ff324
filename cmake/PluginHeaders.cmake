# rankscope_plugin_headers(FOLDER)
#
# Fills FOLDER with what a plug-in is compiled against: a copy of the public headers as this build
# saw them, plugin.hpp, which includes them all, and plugin_version.hpp, which marks a plug-in with
# their fingerprint. The build runs this same file as a script to write them.

if(CMAKE_SCRIPT_MODE_FILE)
  file(REMOVE_RECURSE ${FOLDER})
  file(COPY ${HEADERS} DESTINATION ${FOLDER})
  set(umbrella "// The one header that a plug-in includes.\n#pragma once\n\n")
  foreach(path ${HEADERS})
    get_filename_component(name ${path} NAME)
    file(SHA256 ${path} digest)
    string(APPEND digests ${digest})
    string(APPEND umbrella "#include \"rankscope/${name}\"\n")
  endforeach()
  string(SHA256 fingerprint ${digests})
  file(WRITE ${FOLDER}/plugin.hpp "${umbrella}#include \"rankscope/plugin_version.hpp\"\n")
  file(WRITE ${FOLDER}/plugin_version.hpp
       "// rankscope looks for this text in a plug-in's file before it runs any of its code.\n"
       "#pragma once\n\nnamespace rankscope {\n[[gnu::used]] inline constexpr char kPluginVersion[] =\n"
       "    \"rankscope-plugin-version:${fingerprint}\";\n}\n")
  return()
endif()

function(rankscope_plugin_headers folder)
  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/rankscope/*.hpp)
  add_custom_command(OUTPUT ${folder}/plugin_version.hpp
                     COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} "-DHEADERS=${headers}"
                             -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
                     DEPENDS ${headers} ${CMAKE_CURRENT_FUNCTION_LIST_FILE} VERBATIM)
endfunction()
