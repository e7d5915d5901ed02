"""What "Set up training" installs."""

# The upper limit is that of the table of graphics cards in torch_build.py.
TORCH = ["torch>=2.8,<2.15", "torchvision"]
MONAI = """monai==1.6.2 fire pytorch-ignite itk nibabel pynrrd SimpleITK scipy scikit-image scikit-learn tensorboard
tqdm einops psutil pyyaml fastapi uvicorn pydantic-settings python-multipart httpx requests requests-toolbelt schedule
timeloop expiring_dict cachetools watchdog pyjwt passlib bcrypt google-auth girder-client shapely jsonschema
pydicom==2.4.4 dicomweb-client<0.60""".split()
# Without their own requirements, which add SAM 2, MLflow and a pydicom that MONAI Label cannot import.
MONAI_LABEL = ["monailabel==0.8.5", "pydicom-seg==0.4.1"]
UV = ["uv>=0.11"]
