cmake_minimum_required(VERSION 3.18...4.0)
project(tcakit_examples LANGUAGES CXX)

if(NOT TARGET tcakit::tcakit)
  find_package(tcakit REQUIRED)
endif()

foreach(example fit_and_save embed_rows fit_classifier predict_rows serve_records adapt_model)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE tcakit::tcakit)
endforeach()

enable_testing()
add_test(NAME fit_and_save COMMAND fit_and_save sensors.tcakit)
add_test(NAME embed_rows COMMAND embed_rows sensors.tcakit 0.5 1.0 -0.5)
set_tests_properties(fit_and_save PROPERTIES FIXTURES_SETUP model)
set_tests_properties(embed_rows PROPERTIES FIXTURES_REQUIRED model
                                           PASS_REGULAR_EXPRESSION "^[-0-9.e]+ [-0-9.e]+\n$")

add_test(NAME fit_classifier COMMAND fit_classifier valves.tcakit)
add_test(NAME predict_rows COMMAND predict_rows valves.tcakit 5.1 0.2 7.9 -0.1)
set_tests_properties(fit_classifier PROPERTIES FIXTURES_SETUP classifier)
set_tests_properties(predict_rows PROPERTIES FIXTURES_REQUIRED classifier
                                             PASS_REGULAR_EXPRESSION "^sound .*\nworn ")

add_test(NAME adapt_model COMMAND adapt_model plant.tcakit fit)
set_tests_properties(adapt_model PROPERTIES PASS_REGULAR_EXPRESSION "-> sound\n.*-> worn\n")
