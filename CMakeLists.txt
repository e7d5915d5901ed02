cmake_minimum_required(VERSION 3.20.6...3.28 FATAL_ERROR)

project(DatasetDoctor)

# OWNER-PLACEHOLDER stands for the account that publishes the repository.
set(EXTENSION_HOMEPAGE "https://github.com/OWNER-PLACEHOLDER/SlicerDatasetDoctor#readme")
set(EXTENSION_CONTRIBUTORS "The DatasetDoctor contributors")
set(EXTENSION_DESCRIPTION "Finds the faults in CT and MR segmentations that stop or spoil the training of an AI model, shows them in the views, and exports a repaired copy for MONAI Label, Auto3DSeg or nnU-Net.")
set(EXTENSION_ICONURL "https://raw.githubusercontent.com/OWNER-PLACEHOLDER/SlicerDatasetDoctor/main/Resources/DatasetDoctor.png")
set(EXTENSION_SCREENSHOTURLS "https://raw.githubusercontent.com/OWNER-PLACEHOLDER/SlicerDatasetDoctor/main/Resources/Screenshots/overlap.png https://raw.githubusercontent.com/OWNER-PLACEHOLDER/SlicerDatasetDoctor/main/Resources/Screenshots/one-voxel.png")
set(EXTENSION_DEPENDS "NA")

find_package(Slicer REQUIRED)
include(${Slicer_USE_FILE})

add_subdirectory(DatasetDoctor)

include(${Slicer_EXTENSION_GENERATE_CONFIG})
include(${Slicer_EXTENSION_CPACK})
