# Sets ECHARTS_SCRIPT to the Apache ECharts that report.html carries: the copy that
# RANKSCOPE_ECHARTS names, or else the release that package.json pins, fetched once by npm.

set(RANKSCOPE_ECHARTS "$ENV{RANKSCOPE_ECHARTS}" CACHE FILEPATH
    "A local echarts.min.js, for a build without npm or a network")

file(READ ${PROJECT_SOURCE_DIR}/package.json manifest)
string(JSON version GET ${manifest} devDependencies echarts)
set(pinned_sha256 b66b25aeb4df84e33199dc21694014d336d222cbd9deb0e5a7c14bd6aa0d0fd0)
set(folder ${PROJECT_BINARY_DIR}/echarts-${version})
set(ECHARTS_SCRIPT ${folder}/package/dist/echarts.min.js)
set(remedy "set RANKSCOPE_ECHARTS to dist/echarts.min.js of the npm package echarts@${version}")

if(RANKSCOPE_ECHARTS)
  configure_file(${RANKSCOPE_ECHARTS} ${ECHARTS_SCRIPT} COPYONLY)
elseif(NOT EXISTS ${ECHARTS_SCRIPT})
  file(MAKE_DIRECTORY ${folder})
  execute_process(COMMAND npm pack echarts@${version} --prefer-offline --loglevel=error
                  WORKING_DIRECTORY ${folder} RESULT_VARIABLE failure OUTPUT_QUIET)
  if(failure)
    message(FATAL_ERROR "npm could not fetch ECharts (${failure}); install npm, or ${remedy}")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${folder}/echarts-${version}.tgz DESTINATION ${folder}
       PATTERNS package/dist/echarts.min.js)
  file(REMOVE ${folder}/echarts-${version}.tgz)
endif()

file(SHA256 ${ECHARTS_SCRIPT} found_sha256)
if(NOT found_sha256 STREQUAL pinned_sha256)
  file(REMOVE ${ECHARTS_SCRIPT})
  message(FATAL_ERROR "this echarts.min.js is not the pinned one; ${remedy}")
endif()
