# The CMakeLists.txt that libcsv lacks.
cmake_minimum_required(VERSION 3.22)
project(libcsv C)
add_library(csv libcsv.c)
set_target_properties(csv PROPERTIES SOVERSION 3 PUBLIC_HEADER csv.h)
install(TARGETS csv)
