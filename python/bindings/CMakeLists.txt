find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

pybind11_add_module(_core MODULE NO_EXTRAS module.cpp)
target_link_libraries(_core PRIVATE tcakit::tcakit)
target_compile_definitions(_core PRIVATE TCAKIT_VERSION="${PROJECT_VERSION}")
install(TARGETS _core DESTINATION tcakit)
