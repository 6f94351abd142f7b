cmake_minimum_required(VERSION 3.20)
project(consumer C CXX)

find_package(ingot 0.1 REQUIRED)
add_executable(consumer consumer.cc)
target_link_libraries(consumer PRIVATE ingot::ingot)
target_compile_definitions(consumer PRIVATE LIFTED)
ingot_lift(consumer leaky.h)

add_executable(shipped shipped.c)
ingot_export(shipped softmax PROGRAM softmax.ingot ARGUMENTS "x=float32[rows,1000]")
