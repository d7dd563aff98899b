# Puts the style and the scripts into page.html, and the result into the reporter as a C array.
# Included, it adds a build step; that step runs this same file as a script.
set(html_scripts
    base.js overview.js findings.js picture_model.js picture_canvas.js picture_pointer.js picture.js
    step_chart.js flame_tree.js flame.js charts.js memory.js tables.js page.js)
list(TRANSFORM html_scripts PREPEND ${CMAKE_CURRENT_LIST_DIR}/)

if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(html_source ${CMAKE_CURRENT_BINARY_DIR}/html_page.c)
  add_custom_command(
    OUTPUT ${html_source}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${html_source} -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${CMAKE_CURRENT_LIST_FILE} ${CMAKE_CURRENT_LIST_DIR}/page.html
            ${CMAKE_CURRENT_LIST_DIR}/page.css ${CMAKE_CURRENT_LIST_DIR}/picture.css
            ${html_scripts}
    COMMENT "Embedding the HTML page"
    VERBATIM)
  target_sources(cudaspy_report PRIVATE ${html_source})
  return()
endif()

cmake_policy(VERSION 3.18)
file(READ ${CMAKE_CURRENT_LIST_DIR}/page.html page)
file(READ ${CMAKE_CURRENT_LIST_DIR}/page.css style)
file(READ ${CMAKE_CURRENT_LIST_DIR}/picture.css picture_style)
set(script "")
foreach(path IN LISTS html_scripts)
  file(READ ${path} text)
  string(APPEND script "${text}\n")
endforeach()
string(REPLACE "@STYLE@" "${style}\n${picture_style}" page "${page}")
string(REPLACE "@SCRIPT@" "${script}" page "${page}")

string(HEX "${page}" bytes)
string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
file(WRITE ${OUTPUT} "const unsigned char html_page[] = {\n${bytes}0};\n")
