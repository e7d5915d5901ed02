# Other readers and writers of RTSTRUCT and SEG, for the tests to compare with. highdicom needs a newer pydicom than
# MONAI Label allows, and so has an environment of its own.
apt_install plastimatch
if [ ! -x .venv/oracles/bin/segimage2itkimage ]; then
    python3 -m venv .venv/oracles
    .venv/oracles/bin/pip install --quiet highdicom dcmqi
fi
