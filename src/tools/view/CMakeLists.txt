find_package(nlohmann_json 3.11 CONFIG REQUIRED)

netlift_room(USES base tensor ops model
             HEADERS view.h
             LIBRARIES nlohmann_json::nlohmann_json)

foreach(part head.html body.html style.css camera.js panel.js main.js)
  string(MAKE_C_IDENTIFIER ${part} name)
  file(READ page/${part} ${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${part})
endforeach()
configure_file(page/page_template.h.in page_template.h @ONLY)
target_include_directories(netlift_tools_view PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
