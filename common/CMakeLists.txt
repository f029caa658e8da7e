add_library(pirp_common INTERFACE)
target_include_directories(pirp_common INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
