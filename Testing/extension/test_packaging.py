"""What Slicer's build would put in the package."""

import ast
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
MODULE = ROOT / "DatasetDoctor"

# Stands in for a Slicer build tree, and writes down what the extension hands to it.
SLICER_CONFIG = """
foreach(name USE_FILE EXTENSION_GENERATE_CONFIG EXTENSION_CPACK)
  set(Slicer_${name} ${CMAKE_CURRENT_LIST_DIR}/nothing.cmake)
endforeach()
function(slicerMacroBuildScriptedModule)
  cmake_parse_arguments(MODULE WITH_GENERIC_TESTS NAME "SCRIPTS;RESOURCES" ${ARGN})
  file(WRITE ${CMAKE_BINARY_DIR}/scripts "${MODULE_SCRIPTS}")
  file(WRITE ${CMAKE_BINARY_DIR}/resources "${MODULE_RESOURCES}")
endfunction()
"""


def test_cmake_leaves_nothing_out(tmp_path):
    source, build = tmp_path / "source", tmp_path / "build"
    shutil.copytree(MODULE, source / "DatasetDoctor", ignore=shutil.ignore_patterns(".*", "*.egg-info"))
    (source / "CMakeLists.txt").write_text(
        (ROOT / "CMakeLists.txt").read_text().replace("project(DatasetDoctor)", "project(DatasetDoctor NONE)")
    )
    (tmp_path / "SlicerConfig.cmake").write_text(SLICER_CONFIG)
    (tmp_path / "nothing.cmake").touch()
    subprocess.run(["cmake", "-S", source, "-B", build, f"-DSlicer_DIR={tmp_path}"], check=True, capture_output=True)
    scripts, resources = (set((build / name).read_text().split(";")) for name in ("scripts", "resources"))
    folder = source / "DatasetDoctor"
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    needed = {path.relative_to(folder).as_posix() for path in files} - {"CMakeLists.txt"}
    assert scripts == {name for name in needed if name.endswith(".py")}
    assert resources == needed - scripts
    assert any(name.startswith("slicer_dataset_doctor/reports/") for name in resources)


def test_slicer_finds_one_module_and_can_parse_it():
    assert [path.name for path in MODULE.glob("*.py")] == ["DatasetDoctor.py"]
    tree = ast.parse((MODULE / "DatasetDoctor.py").read_text(encoding="ascii"))
    bases = {node.name: ast.unparse(node.bases[0]) for node in tree.body if isinstance(node, ast.ClassDef)}
    assert bases == {
        f"DatasetDoctor{kind}": f"ScriptedLoadableModule{kind}" for kind in ("", "Widget", "Logic", "Test")
    }
    assert (MODULE / "Resources/Icons/DatasetDoctor.svg").is_file()


def test_the_index_entry_and_cmake_name_one_repository_and_its_pictures():
    repository = json.loads((ROOT / "DatasetDoctor.json").read_text())["scm_url"].removesuffix(".git")
    cmake = (ROOT / "CMakeLists.txt").read_text()
    assert repository.rpartition("/")[2].startswith("Slicer") and repository in cmake
    pictures = re.findall(r"/main/(\S+?\.png)", cmake)
    assert len(pictures) > 1 and all((ROOT / path).is_file() for path in pictures)


def test_slicer_installs_what_the_core_depends_on(window):
    from DatasetDoctorLib.packages import REQUIREMENTS, SHIPPED_WITH_SLICER

    text = (ROOT / "pyproject.toml").read_text()
    declared = map(Requirement, ast.literal_eval(re.search(r"^dependencies = (\[.*?^\])", text, re.M | re.S)[1]))
    needed = [own for own in declared if not own.marker or own.marker.evaluate({"python_version": "3.12"})]
    listed = [Requirement(line) for line in REQUIREMENTS.read_text().splitlines()[1:]]
    assert set(listed) == {own for own in needed if own.name not in SHIPPED_WITH_SLICER}


def test_desktop_calls_are_kept_together():
    desktop_only = r"slicer\.(app|modules)\b|util\.(load|save|select|getModule|pip_|startup|launch|\w+Display\b)"
    users = [
        path.name for path in (MODULE / "DatasetDoctorLib").rglob("*.py") if re.search(desktop_only, path.read_text())
    ]
    assert users == ["desktop.py"]


@pytest.mark.parametrize(
    "call",
    [
        "qt.QLabel().text()",
        "qt.QLabel().isVisible()",
        "qt.QLabel().fontMetrics()",
        "qt.QLabel(text='a')",
        "qt.QLabel().own_attribute = 1",
        "qt.QLabel().setText(ROOT)",
        "qt.QPushButton().clicked.connect(print)",
        "qt.QPushButton().connect('clicked(int)', print)",
        "class Own(qt.QWidget): pass",
    ],
)
def test_the_host_rejects_what_only_pyside_allows(window, call):
    import qt

    with pytest.raises((AttributeError, TypeError, ValueError)):
        exec(call, {"qt": qt, "ROOT": ROOT})
