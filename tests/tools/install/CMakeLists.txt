cmake_minimum_required(VERSION 3.20)
project(consumer CXX)

find_package(ingot 0.1 REQUIRED)
add_executable(consumer consumer.cc)
target_link_libraries(consumer PRIVATE ingot::ingot)
target_compile_definitions(consumer PRIVATE LIFTED)
ingot_lift(consumer leaky.h)
