cmake_minimum_required(VERSION 3.20)
project(veto_teleop_vr NONE)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_program(NODE node REQUIRED)
find_program(NPM npm REQUIRED)

# npm installs into the build folder, so that building never writes to the sources.
set(web "${CMAKE_CURRENT_SOURCE_DIR}/web")
set(npm_dir "${CMAKE_CURRENT_BINARY_DIR}/npm")
set(bundle "${CMAKE_CURRENT_BINARY_DIR}/bundle")
file(MAKE_DIRECTORY "${npm_dir}")
add_custom_command(
  OUTPUT "${npm_dir}/installed"
  COMMAND "${CMAKE_COMMAND}" -E copy "${web}/package.json" "${web}/package-lock.json" .
  COMMAND "${NPM}" ci --omit=dev --no-audit --no-fund
  COMMAND "${CMAKE_COMMAND}" -E touch installed
  DEPENDS "${web}/package-lock.json"
  WORKING_DIRECTORY "${npm_dir}"
  VERBATIM)

file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS "${web}/src/*")
add_custom_command(
  OUTPUT "${bundle}/index.html"
  COMMAND "${NODE}" "${web}/build.mjs" "${bundle}"
  DEPENDS "${npm_dir}/installed" "${web}/build.mjs" ${web_sources}
  WORKING_DIRECTORY "${npm_dir}"
  VERBATIM)
add_custom_target(web_client ALL DEPENDS "${bundle}/index.html")

ament_python_install_package(${PROJECT_NAME})
install(PROGRAMS scripts/viewer DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY "${bundle}/" DESTINATION share/${PROJECT_NAME}/web)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test TIMEOUT 300)
endif()

ament_package()
