set(MODULE_NAME DatasetDoctor)

# Slicer silently leaves out of the package whatever is not listed, so everything is.
file(GLOB_RECURSE MODULE_FILES CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  ${MODULE_NAME}Lib/*
  slicer_dataset_doctor/*
  Resources/*
  )
list(FILTER MODULE_FILES EXCLUDE REGEX "(^|/)(__pycache__/|\\.)")

set(MODULE_PYTHON_SCRIPTS ${MODULE_NAME}.py ${MODULE_FILES})
list(FILTER MODULE_PYTHON_SCRIPTS INCLUDE REGEX "\\.py$")
set(MODULE_PYTHON_RESOURCES ${MODULE_FILES})
list(FILTER MODULE_PYTHON_RESOURCES EXCLUDE REGEX "\\.py$")

slicerMacroBuildScriptedModule(
  NAME ${MODULE_NAME}
  SCRIPTS ${MODULE_PYTHON_SCRIPTS}
  RESOURCES ${MODULE_PYTHON_RESOURCES}
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT ${MODULE_NAME}.py)
endif()
