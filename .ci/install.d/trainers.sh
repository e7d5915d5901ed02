# MONAI, MONAI Label, nnU-Net and TorchIO, for the tests that train. A CPU build of torch is enough.
pip install --quiet torch==2.13.0
pip install --quiet monai==1.6.2 fire pytorch-ignite itk nibabel pynrrd SimpleITK scipy scikit-image scikit-learn \
    tensorboard tqdm einops psutil pyyaml fastapi uvicorn pydantic-settings python-multipart httpx requests \
    requests-toolbelt schedule timeloop expiring_dict cachetools watchdog pyjwt passlib bcrypt google-auth \
    girder-client shapely jsonschema pydicom==2.4.4 "dicomweb-client<0.60"
# This old torchvision imports beside any build of torch; the app needs only its image grids.
pip install --quiet --no-deps monailabel==0.8.5 pydicom-seg==0.4.1 torchvision==0.15.2
pip install --quiet --no-deps nnunetv2==2.8.1 acvl-utils batchgenerators batchgeneratorsv2 dynamic-network-architectures
pip install --quiet blosc2 pandas matplotlib seaborn tifffile imagecodecs connected-components-3d graphviz yacs
pip install --quiet torchio==1.2.1
