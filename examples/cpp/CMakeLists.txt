cmake_minimum_required(VERSION 3.20)
project(capacity CXX)

find_package(pirp 0.2 REQUIRED)
add_executable(capacity capacity.cpp)
target_link_libraries(capacity PRIVATE pirp::pirp)
