# Slicer's scene and views without the desktop application, and an X server to draw them on.
pip install --quiet slicer-core==5.13.31053.0 vtk==9.6.2 PySide6-Essentials==6.12.1
apt_install cmake make xvfb xauth fonts-dejavu-core libdbus-1-3 libegl1 libegl-mesa0 libfontconfig1 libgl1 \
    libgl1-mesa-dri libglx-mesa0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 \
    libxcb-render-util0 libxcb-shape0 libxcb-xkb1 libxkbcommon0 libxkbcommon-x11-0
