# Gathers the tables and probes in the folders of src/recipes, in the order of list.def.
# generated/recipes/TABLE.def includes each folder's TABLE.def, with RECIPE_NAME as its name.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/recipes/list.def)
file(GLOB RECIPE_FILES CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src
     src/recipes/*/*.def src/recipes/*/probe.py)
file(STRINGS src/recipes/list.def RECIPE_ROWS REGEX "^RECIPE")
set(RECIPE_TABLES en ja logs words marks)

foreach(row ${RECIPE_ROWS})
  string(REGEX REPLACE "^RECIPE\\((.*)\\)$" "\\1" symbol "${row}")
  string(TOLOWER ${symbol} name)
  string(REPLACE "_" "-" name ${name})
  if(NOT EXISTS ${PROJECT_SOURCE_DIR}/src/recipes/${name}/recipe.c)
    message(FATAL_ERROR "list.def has ${row}, and there is no src/recipes/${name}/recipe.c")
  endif()
  foreach(table ${RECIPE_TABLES})
    if("recipes/${name}/${table}.def" IN_LIST RECIPE_FILES)
      string(APPEND gathered_${table} "#define RECIPE_NAME \"${name}\"\n"
             "#include \"recipes/${name}/${table}.def\"\n#undef RECIPE_NAME\n")
    endif()
  endforeach()
  if("recipes/${name}/probe.py" IN_LIST RECIPE_FILES)
    ongpu_embed(VERIFY_PROBE_${symbol} src/recipes/${name}/probe.py)
    string(APPEND gathered_probes "EMBEDDED(VERIFY_PROBE_${symbol}, \"probe_${name}.py\")\n")
  endif()
endforeach()

foreach(table ${RECIPE_TABLES} probes)
  file(GENERATE OUTPUT generated/recipes/${table}.def CONTENT "${gathered_${table}}")
endforeach()
target_include_directories(ongpu_core PUBLIC ${PROJECT_BINARY_DIR})
