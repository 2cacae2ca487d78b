# A user's project, which finds the installed library.
cmake_minimum_required(VERSION 3.16)
project(region C)
find_package(gpucounter 1.0 REQUIRED)

set(examples "${CMAKE_CURRENT_SOURCE_DIR}/../../docs/examples/library")
add_executable(region "${examples}/region.c" "${examples}/saxpy.c")
target_link_libraries(region gpucounter::gpucounter OpenCL)
